import type { Point } from "../src/model/series.ts";
import type { MemoryWatch } from "../src/model/signal.ts";
import { MINUTE } from "../src/model/time.ts";
import { freshLookInMs, judgeAfresh, judgeMemory, type MemoryVerdict } from "../src/trends/memory-finding.ts";
import { SeriesStore } from "../src/trends/series-store.ts";

const PASS_MS = 15 * MINUTE;

export interface Replay {
  bytesAt: (atMs: number) => number;
  limit: number;
  untilMs: number;
  watch?: MemoryWatch;
  /** A daemon also looks whenever the verdict asks it to. A timer looks every 15 minutes. */
  driver: "timer" | "daemon";
  /** Earlier samples are only stored, which saves time. */
  judgedFromMs?: number;
}

export type Look = Point & MemoryVerdict;

export function restartAbove(share: number): MemoryWatch {
  return { above: { share }, forMs: PASS_MS, try: ["restart"] };
}

/** The slow pass's looks at one container's memory, each with its verdict. */
export function* looksAt({
  bytesAt,
  limit,
  untilMs,
  watch,
  driver,
  judgedFromMs = 0,
}: Replay): Generator<Look> {
  const store = new SeriesStore();
  const read = (atMs: number): Point => ({ atMs, value: bytesAt(atMs) });
  for (let atMs = 0; atMs <= untilMs; ) {
    const point = read(atMs);
    const evidence = { bytes: store.add("memory", "", atMs, point.value), limit };
    const passAtMs = (Math.floor(atMs / PASS_MS) + 1) * PASS_MS;
    if (atMs < judgedFromMs) {
      atMs = passAtMs;
      continue;
    }
    const first = judgeMemory(evidence, watch);
    const { forecast } = first;
    const verdict = forecast
      ? judgeAfresh(evidence, watch, forecast, read(atMs + freshLookInMs(forecast)))
      : first;
    yield { ...point, ...verdict };
    atMs = driver === "daemon" ? Math.min(passAtMs, verdict.againAtMs ?? passAtMs) : passAtMs;
  }
}

/** The first look that calls for a remedy or a person. */
export function firstFound(replay: Replay): Look | undefined {
  for (const look of looksAt(replay)) if (look.verdict === "found") return look;
  return undefined;
}
