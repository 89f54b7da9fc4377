import { settleMsOf } from "../../incident/condition.ts";
import { answersWrongly, failedReleaseAtMs } from "../../incident/readiness.ts";
import type { Container } from "../../model/container.ts";
import type { ProbeResult } from "../../model/diagnosis.ts";
import type { Service } from "../../model/policy.ts";
import { formatSpan } from "../../model/time.ts";

export interface TrialLook {
  service: Service;
  container: Container;
  probes: ProbeResult[];
  /** From the look before. */
  wrongSinceMs?: number;
  /** Good releases of this service have begun with wrong answers. */
  warmsUp?: boolean;
  busy?: boolean;
  nowMs: number;
}

export type TrialVerdict =
  | { kind: "answers" }
  | { kind: "starting"; wrongSinceMs?: number }
  | { kind: "failed" | "unknown"; reason: string };

/** Judges a trial by the rules for a new release: wrong answers fail it early, and silence only after `settle`. */
export function judgeTrial(look: TrialLook): TrialVerdict {
  const { service, container, probes, warmsUp, busy, nowMs } = look;
  const ending = endingOf(container);
  if (ending) return { kind: "failed", reason: ending };
  const misses = probes.filter(({ verdict }) => verdict === "fail");
  const open = misses[0] ?? probes.find(({ verdict }) => verdict !== "pass");
  if (!open) return { kind: "answers" };

  const started = { serving: [container], memory: {} };
  const wrongSinceMs = answersWrongly(misses, undefined, started)
    ? (look.wrongSinceMs ?? open.sentAtMs)
    : undefined;
  const earlyMs = failedReleaseAtMs(
    service,
    started,
    { wrongSinceMs, warmsUp },
    { failedBefore: false, busy },
    nowMs,
  );
  if (wrongSinceMs !== undefined && earlyMs !== undefined && nowMs >= earlyMs)
    return { kind: "failed", reason: `${open.detail}, for ${formatSpan(nowMs - wrongSinceMs)}` };
  const ageMs = nowMs - (container.startedAtMs ?? nowMs);
  // A probe that was sent within `settle` does not show what it answers afterwards.
  if (open.sentAtMs - (container.startedAtMs ?? nowMs) < settleMsOf(service, container))
    return { kind: "starting", wrongSinceMs };
  return {
    kind: misses.length > 0 ? "failed" : "unknown",
    reason: `${open.detail}, ${formatSpan(ageMs)} after its start`,
  };
}

export function endingOf({ status, startError, exitCode, oomKilled }: Container): string | undefined {
  if (status === "running") return undefined;
  if (startError) return `it did not start: ${startError}`;
  if (status !== "exited") return `it is ${status}`;
  return `it exited with code ${exitCode}${oomKilled ? ", out of memory (OOM)" : ""}`;
}
