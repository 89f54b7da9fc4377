import { setTimeout as sleep } from "node:timers/promises";
import type { Clock } from "../model/time.ts";

export const systemClock: Clock = {
  nowMs: () => Date.now(),
  sleep: (ms, signal) => sleep(ms, undefined, { signal }).catch(() => undefined),
};
