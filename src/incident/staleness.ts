import type { DaemonSign } from "../model/process.ts";
import type { LoopRecord } from "../model/state.ts";
import { formatSpan, MINUTE, SECOND } from "../model/time.ts";

/** What is known of whether anything still looks at the services. */
export interface Watching {
  /** Set only if it is gone. */
  daemon?: DaemonSign;
  /** A timer or a daemon keeps its pace. */
  isScheduled: boolean;
  /** Since when the engine cannot be reached. */
  blindSinceMs?: number;
}

/** A daemon that is back within this time was only restarted. */
const RESTART_MS = 7 * SECOND;
/** A daemon may have worked for this long after its last sign of life. */
const LAST_WORK_MS = 3 * SECOND;
const FRESH_MS = 5 * MINUTE;

/** The sign of a daemon that is gone, unless timers have taken over since. */
export function missingDaemon(
  sign: DaemonSign | undefined,
  watch: LoopRecord | undefined,
  nowMs: number,
): DaemonSign | undefined {
  if (!sign || sign.state === "running") return undefined;
  if (sign.state === "stopped" && Math.abs(nowMs - sign.atMs) < RESTART_MS) return undefined;
  const lastPassMs = (!watch?.byHand && watch?.finishedAtMs.at(-1)) || 0;
  return lastPassMs > sign.atMs + LAST_WORK_MS ? undefined : sign;
}

/** A look that nothing will follow up says nothing of the present. */
export function isStale(
  seenAtMs: number,
  { daemon, isScheduled, blindSinceMs }: Watching,
  nowMs: number,
): boolean {
  if (blindSinceMs !== undefined && seenAtMs <= blindSinceMs) return true;
  if (daemon && seenAtMs <= daemon.atMs + LAST_WORK_MS) return true;
  return (daemon !== undefined || !isScheduled) && nowMs - seenAtMs > FRESH_MS;
}

export const NEXT_WITHOUT_DAEMON =
  "start it again (under systemd: sudo systemctl restart heal-daemon), or, if it is to stay off: heal reset --loop watch";

export function missingDaemonText({ state, atMs }: DaemonSign, nowMs: number): string {
  const ago = formatSpan(Math.max(SECOND, nowMs - atMs));
  const what = {
    running: "runs",
    stopped: `was stopped ${ago} ago`,
    dead: `died ${ago} ago`,
    silent: `has shown no sign of life for ${ago}`,
  }[state];
  return `heal's daemon ${what}, so nothing is watched or repaired.`;
}
