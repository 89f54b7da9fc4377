import { type SpawnOptions, spawn } from "node:child_process";
import { closeSync, fstatSync, openSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { endProcessGroup } from "../gate/end-job.ts";
import type { Outcome } from "../model/action.ts";
import { messageOf, systemCode } from "../model/error.ts";
import { type Job, markOf } from "../model/job.ts";
import type { Scrub } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";
import { formatSpan } from "../model/time.ts";
import type { StateDirectory } from "../store/directory.ts";
import { identify } from "../store/process.ts";
import { groupRuns, signalGroup } from "../store/process-group.ts";
import { OutputMeter } from "./output-meter.ts";
import { keepPulse } from "./pulse.ts";
import { finishJob, saveJob } from "./registry.ts";
import { openRelay, writeAll } from "./relay.ts";

const FORWARDED: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"];
const AT_LIMIT = 124;
const POLL_MS = 250;

interface WrapperSetting {
  directory: StateDirectory;
  scrub: Scrub;
  /** The job is about to be ended at its limit. This and the next may fail. */
  beforeLimit(reason: string): void;
  afterLimit(text: string, outcome: Outcome): Promise<void>;
}

/** Runs a registered job to its end, and gives the exit code. */
export async function runJob(job: Job, argv: string[], setting: WrapperSetting): Promise<number> {
  const { directory, scrub } = setting;
  const meter = new OutputMeter();
  const { say, failed, attempt, warned } = bookkeeping(job, scrub);
  // Two streams that go to one place share a pipe, which keeps their order.
  const relays = (sameFile(1, 2) ? [1] : [1, 2]).map((fd) =>
    openRelay(directory.path(`job-${job.name}.pipe`), fd, meter.stream(), failed),
  );
  let group = 0;
  for (const signal of FORWARDED) {
    const ignored = signal === "SIGHUP" && isUnderNohup();
    process.on(signal, () => ignored || signalGroup(group, signal));
  }
  const options: SpawnOptions = {
    stdio: ["inherit", relays[0]?.fd, relays.at(-1)?.fd],
    env: { ...process.env, HEAL_INVOKED_BY: markOf(job) },
    detached: true,
  };
  const { pid, exited } = launch(argv, options, (cause) =>
    say(`${job.command} did not start (${cause}).\nCheck its path and mode.`),
  );
  group = pid ?? 0;
  for (const { fd } of relays) closeSync(fd);
  await attempt(() => group && saveJob(directory, { ...job, leader: identify(group) }));

  const over = new AbortController();
  void keepPulse(job, meter, setting, over.signal, failed);
  // The job lasts as long as its group, so that a child left in the background stays under the limit.
  const ended = exited.then(async (code) => {
    while (groupRuns(group)) await sleep(POLL_MS);
    return code;
  });
  const own = await Promise.race([ended, sleep(job.limitMs)]);
  let told: Promise<unknown> | undefined;
  let survives = false;
  if (own === undefined) {
    const reason = `The job ${job.name} reached its limit of ${formatSpan(job.limitMs)}`;
    await attempt(() => setting.beforeLimit(reason));
    const outcome = await endProcessGroup(group);
    survives = outcome.outcome !== "done";
    const text = `${reason}${survives ? ", and could not be ended" : ""}: ${outcome.detail}.`;
    const message = [text, meter.excerpt(scrub), "Next: read its output, then mend it or raise --limit."];
    told = attempt(() => setting.afterLimit(message.filter(Boolean).join("\n"), outcome)).then(() =>
      say(text),
    );
  }
  over.abort();
  const exitCode = own ?? AT_LIMIT;
  const outcome = own === undefined ? "limit" : own === 0 ? "succeeded" : "failed";
  // One that survives stays registered, for the smart pass to try again.
  if (!survives) await attempt(() => finishJob(directory, job, { outcome, exitCode, endedAtMs: Date.now() }));
  for (const signal of FORWARDED) process.removeAllListeners(signal);
  await Promise.all([told, ...relays.map((relay) => relay.drain())]);
  await warned();
  return exitCode;
}

interface Bookkeeping {
  say(text: string): Promise<void>;
  failed(error: unknown): void;
  attempt(work: () => unknown): Promise<void>;
  /** Resolves once the warning, if there was one, is written: an exit would drop it. */
  warned(): Promise<void> | undefined;
}

/** Once the job runs, a failure of heal's own is said once and changes nothing. */
function bookkeeping(job: Job, scrub: Scrub): Bookkeeping {
  let warning: Promise<void> | undefined;
  const say = (text: string): Promise<void> =>
    writeAll(2, Buffer.from(`heal: ${text}\n`)).catch(() => undefined);
  const failed = (error: unknown): void => {
    const cause = oneLine(scrub(messageOf(error)), 400);
    warning ??= say(
      `The record or the output of the job ${job.name} cannot be kept: ${cause}\nThe job is not affected. Run: heal doctor`,
    );
  };
  const attempt = async (work: () => unknown): Promise<void> => {
    try {
      await work();
    } catch (error) {
      failed(error);
    }
  };
  return { say, failed, attempt, warned: () => warning };
}

/** `exited` gives the exit code as a shell would. */
function launch(
  [program = "", ...args]: string[],
  options: SpawnOptions,
  notStarted: (cause: string) => Promise<void>,
): { pid?: number; exited: Promise<number> } {
  const refused = async (error: unknown): Promise<number> => {
    const cause = systemCode(error) ?? "unknown cause";
    await notStarted(cause);
    return cause === "ENOENT" ? 127 : 126;
  };
  try {
    const child = spawn(program, args, options);
    const exited = new Promise<number>((resolve) => {
      child.on("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
      child.on("error", (error) => resolve(refused(error)));
    });
    return { pid: child.pid, exited };
  } catch (error) {
    // Node emits the common causes, and throws the rest, such as ENOTDIR.
    return { exited: refused(error) };
  }
}

function sameFile(one: number, other: number): boolean {
  const [a, b] = [fstatSync(one), fstatSync(other)];
  return a.dev === b.dev && a.ino === b.ino;
}

/** Node forgets that SIGHUP was ignored. What shows of nohup is a terminal that no stream leads to. */
function isUnderNohup(): boolean {
  try {
    closeSync(openSync("/dev/tty", "r"));
    return ![0, 1, 2].some((fd) => isatty(fd));
  } catch {
    return false;
  }
}
