import type { ExecCheck } from "../model/check.ts";
import { couldNotRun } from "../model/command-failure.ts";
import type { Container } from "../model/container.ts";
import { formatSpan, isWithin, MINUTE } from "../model/time.ts";
import type { CheckTools, Finding } from "./check.ts";
import { ProbeMemory } from "./memory.ts";

/** A command that heal could not end is not joined by another at every probe. */
const PAUSE_AFTER_STUCK_MS = MINUTE;

const stuckAtMs = new ProbeMemory<number>();

export async function probeExec(
  { command, timeoutMs }: ExecCheck,
  container: Container,
  { inventory, clock }: CheckTools,
): Promise<Finding> {
  const name = `\`${command.join(" ")}\` in ${container.name}`;
  const late = `${name} timed out: no exit within ${formatSpan(timeoutMs)}`;
  const timedOut: Finding = { verdict: "fail", stage: "response", detail: late, timedOut: true };
  const key = `${container.run} ${name}`;
  if (isWithin(PAUSE_AFTER_STUCK_MS, stuckAtMs.get(key), clock.nowMs())) return timedOut;

  const result = await inventory.exec({
    containerId: container.id,
    argv: command,
    timeoutMs,
    invokedBy: "check",
  });
  if (result.kind === "still-running") stuckAtMs.set(key, clock.nowMs());
  if (result.kind !== "exited") return timedOut;
  const { exitCode, output } = result;
  if (exitCode === 0) return { verdict: "pass", stage: "response", detail: `${name} exited with 0` };
  const said = output.trim() && `: ${output.trim().split("\n").slice(-3).join("\n")}`;
  return couldNotRun(exitCode, output)
    ? { verdict: "unknown", stage: "response", detail: `${name} could not be run${said}` }
    : { verdict: "fail", stage: "response", detail: `${name} exited with ${exitCode}${said}` };
}
