import type { Job } from "../model/job.ts";
import { listed } from "../model/text.ts";
import { formatSpan, MINUTE } from "../model/time.ts";

/** A wrapper that has not ended its job this long after the limit is frozen. */
const WRAPPER_GRACE_MS = MINUTE;

/** One sign of progress: for how long it has stood still, or why it cannot be read. */
export type Sign = { what: string } & ({ stillMs: number } | { problem: string });

export interface Verdict {
  kind: "moving" | "unknown" | "stuck" | "limit";
  end: boolean;
  /** It moves, but one of its signs cannot be read. */
  partlyBlind?: boolean;
  /** Completes "The job NAME ...". */
  reason: string;
}

export function judgeJob(
  job: Pick<Job, "limitMs" | "stallMs" | "endWhenStuck">,
  { ageMs, hasWrapper, signs }: { ageMs: number; hasWrapper: boolean; signs: Sign[] },
): Verdict {
  if (ageMs >= job.limitMs + (hasWrapper ? WRAPPER_GRACE_MS : 0)) {
    const reason = `has run for ${formatSpan(ageMs)}, past its limit of ${formatSpan(job.limitMs)}`;
    return { kind: "limit", end: true, reason };
  }
  const read = signs.filter((sign) => "stillMs" in sign);
  const problems = signs.flatMap((sign) => ("problem" in sign ? [`${sign.what}: ${sign.problem}`] : []));
  if (read.length === 0) {
    return { kind: "unknown", end: false, reason: `cannot be judged (${problems.join("; ")})` };
  }
  const stillMs = Math.min(...read.map((sign) => sign.stillMs));
  const unread = problems.length > 0 ? ` (not read: ${problems.join("; ")})` : "";
  if (stillMs < job.stallMs) {
    const reason = `has run for ${formatSpan(ageMs)} of ${formatSpan(job.limitMs)}${unread}`;
    return { kind: "moving", end: false, partlyBlind: problems.length > 0, reason };
  }
  return {
    kind: "stuck",
    // A sign that could not be read may be the one that moves.
    end: job.endWhenStuck && problems.length === 0,
    reason: `is stuck: no progress in ${listed(read.map(({ what }) => what))} for ${formatSpan(stillMs)}${unread}`,
  };
}
