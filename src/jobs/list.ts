import type { EndedJob, Job } from "../model/job.ts";
import type { State } from "../model/state.ts";
import type { StateDirectory } from "../store/directory.ts";
import { liveness } from "../store/process.ts";
import { findGroup } from "../store/process-group.ts";
import { endedJobs, runningJobs } from "./registry.ts";

/** `orphaned`: it lives on without its wrapper. `lost`: both are gone. `unknown`: it cannot be seen from here. */
type JobStanding = "running" | "orphaned" | "lost" | "unknown";

export interface JobList {
  running: (Job & { standing: JobStanding })[];
  /** Newest first. */
  ended: EndedJob[];
}

/** Reads only. */
export function listJobs(directory: StateDirectory): JobList {
  return {
    running: runningJobs(directory).jobs.map((job) => ({ ...job, standing: standingOf(job) })),
    ended: endedJobs(directory),
  };
}

export function standingOf(job: Job): JobStanding {
  if (liveness(job.wrapper) === "alive") return "running";
  return ({ alive: "orphaned", gone: "lost", foreign: "unknown" } as const)[findGroup(job).kind];
}

/** The slow pass keeps a trouble open for as long as a job is stuck. */
export function stateOf(
  { name, standing }: JobList["running"][number],
  { troubles }: State,
): JobStanding | "stuck" {
  return standing === "running" && troubles[`job:${name}`] ? "stuck" : standing;
}
