import { HealError } from "../model/error.ts";
import type { EndedJob, Job, JobEnd, Pulse } from "../model/job.ts";
import { formatInstant, SECOND } from "../model/time.ts";
import type { StateDirectory } from "../store/directory.ts";
import { uptimeMs } from "../store/process.ts";
import { findGroup } from "../store/process-group.ts";
import { readSealed, seal } from "../store/sealed.ts";

export const RUNNING_JOBS_FOLDER = "jobs/running";
const HISTORY = "jobs/history.json";
const MOST_ENDED = 100;
/** So that a job that runs every minute does not push out the nightly one. */
const MOST_ENDED_OF_A_NAME = 10;
/** Short, since a job's output and exit code wait meanwhile. */
export const GUARD_WAIT_MS = 5 * SECOND;

const jobFile = (name: string): string => `${RUNNING_JOBS_FOLDER}/${name}.json`;
export const pulseFile = (name: string): string => `jobs/pulse/${name}.json`;

export function runningJobs(directory: StateDirectory): { jobs: Job[]; damaged: string[] } {
  const jobs: Job[] = [];
  const damaged: string[] = [];
  for (const name of directory.list(RUNNING_JOBS_FOLDER)) {
    const file = `${RUNNING_JOBS_FOLDER}/${name}`;
    const job = readSealed<Job>(directory, file, "job");
    if (job) jobs.push(job);
    else if (directory.read(file) !== undefined) damaged.push(directory.path(file));
  }
  return { jobs, damaged };
}

/** Newest first. */
export function endedJobs(directory: StateDirectory): EndedJob[] {
  return readSealed<EndedJob[]>(directory, HISTORY, "ended") ?? [];
}

export function readPulse(directory: StateDirectory, job: Job): Pulse | undefined {
  const read = (): Pulse | undefined => readSealed<Pulse>(directory, pulseFile(job.name), "pulse");
  // It is rewritten in place, so a read can meet half of it.
  const pulse = read() ?? read();
  return pulse?.id === job.id ? pulse : undefined;
}

export function saveJob(directory: StateDirectory, job: Job): void {
  directory.write(jobFile(job.name), seal("job", job));
}

/** Takes the job's name for the life of this process, or says who has it. */
export function registerJob(directory: StateDirectory, job: Job): void {
  const claimed = directory.claim(`job-${job.name}`);
  const earlier = readSealed<Job>(directory, jobFile(job.name), "job");
  if (!claimed || (earlier && mayLiveOn(earlier))) throw alreadyRuns(job.name, earlier);
  if (earlier) finishJob(directory, earlier, { outcome: "lost", endedAtMs: job.startedAtMs });
  const pulse: Pulse = { id: job.id, atUpMs: job.startedUpMs, movedUpMs: job.startedUpMs, excerpt: "" };
  directory.guarded(() => {
    directory.write(pulseFile(job.name), seal("pulse", pulse));
    saveJob(directory, job);
  });
}

/** Both the wrapper and the smart pass may tell of one end: the one knows the exit code, the other why. */
export function finishJob(directory: StateDirectory, job: Job, end: JobEnd): void {
  const { id, name, command, script, by, startedAtMs, limitMs } = job;
  directory.guarded(() => {
    const before = endedJobs(directory);
    const known = before.find((each) => each.id === id);
    const stands = known && (end.outcome === "lost" || ["limit", "stuck"].includes(known.outcome));
    const ended: EndedJob = {
      ...{ id, name, command, script, by, startedAtMs, limitMs },
      ...(stands ? known : end),
      exitCode: end.exitCode ?? known?.exitCode,
    };
    directory.write(HISTORY, seal("ended", trimHistory([ended, ...before.filter((each) => each !== known)])));
    if (readSealed<Job>(directory, jobFile(name), "job")?.id !== id) return;
    directory.remove(jobFile(name));
    directory.remove(pulseFile(name));
  }, GUARD_WAIT_MS);
}

export function trimHistory<T extends { name: string }>(newestFirst: T[]): T[] {
  const counts = new Map<string, number>();
  return newestFirst
    .filter(({ name }) => {
      const count = (counts.get(name) ?? 0) + 1;
      counts.set(name, count);
      return count <= MOST_ENDED_OF_A_NAME;
    })
    .slice(0, MOST_ENDED);
}

/** A job that cannot be seen from here keeps its name until its limit, and not for ever. */
function mayLiveOn(job: Job): boolean {
  const { kind } = findGroup(job);
  return kind === "alive" || (kind === "foreign" && uptimeMs() - job.startedUpMs < job.limitMs);
}

function alreadyRuns(name: string, job: Job | undefined): HealError {
  const since = job ? `, since ${formatInstant(job.startedAtMs)}` : "";
  const end = job?.leader ? `, or end it with: kill -- -${job.leader.pid}` : ".";
  return new HealError(
    "state-busy",
    `The job ${name} is running already${since}, so it was not started again.`,
    `Wait for it (\`heal job list\` shows it)${end}`,
  );
}
