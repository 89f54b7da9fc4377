import { listJobs, stateOf } from "../../jobs/list.ts";
import type { EndedJob, Job } from "../../model/job.ts";
import { formatInstant, formatSpan } from "../../model/time.ts";
import type { GlobalOptions } from "../options.ts";
import { isoOf, print, printJson, table } from "../output.ts";
import { findStateSetting, readState } from "../setting.ts";

const SHOWN_ENDED = 20;

export function jobListCommand(options: GlobalOptions): number {
  const { directory } = findStateSetting(options);
  const state = readState(directory);
  const { ended, ...list } = listJobs(directory);
  const running = list.running.map((job) => ({
    ...job,
    state: stateOf(job, state),
  }));
  if (options.json) {
    printJson({
      running: running.map((job) => ({ ...fieldsOf(job), state: job.state, pid: job.leader?.pid ?? null })),
      ended: ended.map((job) => ({
        ...fieldsOf(job),
        outcome: job.outcome,
        exit_code: job.exitCode ?? null,
        ended_at: isoOf(job.endedAtMs),
      })),
    });
    return 0;
  }
  const rows = [
    ...running.map((job) => rowOf(job, job.state, job.standing === "lost" ? undefined : Date.now())),
    ...ended.slice(0, SHOWN_ENDED).map((job) => {
      const outcome = job.outcome === "failed" ? `failed (${job.exitCode})` : job.outcome;
      return rowOf(job, outcome, job.outcome === "lost" ? undefined : job.endedAtMs);
    }),
  ];
  const head = ["JOB", "STATE", "STARTED", "RAN", "LIMIT", "REVISION", "COMMAND"];
  print(rows.length > 0 ? table([head, ...rows]) : ["No job has run yet. Start one with `heal job run`."]);
  return 0;
}

function fieldsOf({ name, command, script, by, startedAtMs, limitMs }: Job | EndedJob): object {
  return {
    name,
    command,
    script: script?.path ?? null,
    revision: script?.revision ?? null,
    uncommitted: script?.uncommitted ?? null,
    by,
    started_at: isoOf(startedAtMs),
    limit_ms: limitMs,
  };
}

function rowOf(job: Job | EndedJob, state: string, untilMs: number | undefined): string[] {
  const { name, script, startedAtMs, limitMs, command } = job;
  const revision = `${script?.revision?.slice(0, 12) ?? "none"}${script?.uncommitted ? "+changes" : ""}`;
  const ran = untilMs === undefined ? "?" : formatSpan(untilMs - startedAtMs);
  return [name, state, formatInstant(startedAtMs), ran, formatSpan(limitMs), revision, command];
}
