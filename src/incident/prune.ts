import type { Policy } from "../model/policy.ts";
import type { State } from "../model/state.ts";
import { formatSpan, HOUR } from "../model/time.ts";
import { holdOn } from "./holds.ts";

const REST_MS = 6 * HOUR;

/** Why the one host remedy may not run now, if it may not. */
export function pruneRefusal(policy: Policy, state: State, nowMs: number): string | undefined {
  if (!policy.hostAllow.includes("prune")) return "prune is not in the allowlist of the host";
  if (nowMs - (state.prunedAtMs ?? 0) < REST_MS) return `it has run within the last ${formatSpan(REST_MS)}`;
  return holdOn(undefined, policy, state, nowMs);
}
