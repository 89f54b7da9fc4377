import type { Job } from "../model/job.ts";
import type { Scrub } from "../model/secrets.ts";
import { MINUTE, SECOND } from "../model/time.ts";
import type { StateDirectory } from "../store/directory.ts";
import { uptimeMs } from "../store/process.ts";
import { readSealed, seal } from "../store/sealed.ts";
import { type Reading, readSize } from "./file-size.ts";
import { readPulse } from "./registry.ts";
import type { Sign } from "./verdict.ts";

const MARKS = "jobs/marks.json";
const STALE_PULSE_MS = MINUTE;
const COUNTER_TIMEOUT_MS = 5 * SECOND;

/** A file's size or a counter's value, and when a pass first saw it. By job id and sign. */
export type Marks = Record<string, { value: number; sinceUpMs: number }>;

export function readMarks(directory: StateDirectory): Marks {
  return readSealed<Marks>(directory, MARKS, "marks") ?? {};
}

export function saveMarks(directory: StateDirectory, marks: Marks, jobs: Job[]): void {
  const kept = Object.entries(marks).filter(([key]) => jobs.some(({ id }) => key.startsWith(id)));
  const text = seal("marks", Object.fromEntries(kept));
  if (text !== (directory.read(MARKS) ?? seal("marks", {}))) directory.write(MARKS, text);
}

/** Reads every sign of a job's progress, and brings `marks` up to date. */
export async function readSigns(
  job: Job,
  hasWrapper: boolean,
  marks: Marks,
  { directory, scrub }: { directory: StateDirectory; scrub: Scrub },
): Promise<Sign[]> {
  const { progressFile, counter } = job;
  const track = (what: string, reading: Reading, first?: Marks[string]): Sign => {
    if ("problem" in reading) return { what, problem: reading.problem };
    const key = `${job.id} ${what}`;
    const nowUpMs = uptimeMs();
    const before = marks[key] ?? first;
    const mark = before?.value === reading.value ? before : { value: reading.value, sinceUpMs: nowUpMs };
    marks[key] = mark;
    return { what, stillMs: nowUpMs - mark.sinceUpMs };
  };
  const signs: Sign[] = [];
  if (counter) {
    const { readValue } = await import("../checks/signal.ts");
    const source = { ...counter, headers: {}, timeoutMs: COUNTER_TIMEOUT_MS };
    signs.push(track("its counter", await readValue(source, scrub)));
  }
  if (progressFile) {
    const first = { value: progressFile.startBytes, sinceUpMs: job.startedUpMs };
    signs.push(track("its file", readSize(progressFile.path), first));
  }
  return [outputSign(job, hasWrapper, directory), ...signs];
}

function outputSign(job: Job, hasWrapper: boolean, directory: StateDirectory): Sign {
  const what = "its output";
  if (!hasWrapper) return { what, problem: "`heal job run` has died" };
  const pulse = readPulse(directory, job);
  // Stillness counts only up to the pulse: a wrapper that cannot write must not make its job look stuck.
  if (pulse && uptimeMs() - pulse.atUpMs < STALE_PULSE_MS) {
    return { what, stillMs: pulse.atUpMs - pulse.movedUpMs };
  }
  return { what, problem: "`heal job run` has stopped reporting" };
}
