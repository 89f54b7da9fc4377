import type { ProbeResult } from "../model/diagnosis.ts";
import { isEngineTrouble } from "../model/error.ts";
import type { Scrub } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";
import type { CheckTools, Finding } from "./check.ts";

const LONGEST_DETAIL = 400;

/** Times a probe, and makes its finding safe to show. */
export async function resultOf(
  origin: Pick<ProbeResult, "kind" | "containerId">,
  { scrub, clock }: { scrub: Scrub; clock: CheckTools["clock"] },
  probe: () => Promise<Finding>,
): Promise<ProbeResult> {
  const sentAtMs = clock.nowMs();
  const beganMs = performance.now();
  const { verdict, stage, detail, port, status, timedOut = false } = await probe().catch(engineFailure);
  const tookMs = performance.now() - beganMs;
  const shown = oneLine(scrub(detail), LONGEST_DETAIL);
  return { ...origin, verdict, stage, detail: shown, port, status, timedOut, sentAtMs, tookMs };
}

function engineFailure(error: unknown): Finding {
  if (!isEngineTrouble(error)) throw error;
  return { verdict: "unknown", stage: "connect", detail: `${error.problem} ${error.cure}` };
}
