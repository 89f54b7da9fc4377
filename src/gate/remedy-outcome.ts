import type { ExecResult } from "../docker/exec.ts";
import type { Outcome } from "../model/action.ts";
import type { Remedy } from "../model/policy.ts";
import type { Scrub } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";
import { formatSpan } from "../model/time.ts";
import type { HostResult } from "./host-command.ts";

export function outcomeOf(
  result: ExecResult | HostResult,
  remedy: Remedy,
  signal: AbortSignal,
  scrub: Scrub,
): Outcome {
  const late = signal.aborted
    ? "was cut short as the run ended"
    : `timed out after ${formatSpan(remedy.timeoutMs)}`;
  switch (result.kind) {
    case "exited": {
      if (result.exitCode === 0) return { outcome: "done", detail: "the command exited with 0" };
      const lastLines = oneLine(scrub(result.output).trim().split("\n").slice(-3).join("\n"), 300);
      return {
        outcome: "failed",
        detail: `the command exited with ${result.exitCode}${lastLines && `: ${lastLines}`}`,
      };
    }
    case "ended":
      return { outcome: "failed", detail: `the command ${late} and was ended` };
    case "still-running":
      return {
        outcome: "failed",
        detail: `the command ${late} and still runs in the container`,
        needsPerson: true,
      };
    case "not-started":
      return { outcome: "failed", detail: `the command did not start: ${scrub(result.cause)}` };
  }
}
