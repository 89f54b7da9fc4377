import type { Inventory } from "../docker/inventory.ts";
import type { Container } from "../model/container.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import type { Scrub } from "../model/secrets.ts";
import type { Clock } from "../model/time.ts";

export interface CheckTools {
  inventory: Pick<Inventory, "reach" | "exec" | "logLines">;
  scrub: Scrub;
  clock: Pick<Clock, "nowMs">;
}

export interface CheckOptions {
  /** Log lines from before this do not count: a remedy or a grace began then. */
  sinceMs?: number;
  /** A periodic look at a service that nothing casts doubt on. A probe that a server logs is then made less often. */
  routine?: boolean;
}

/** What a kind of check finds. The detail is not yet scrubbed. */
export type Finding = Omit<ProbeResult, "kind" | "containerId" | "sentAtMs" | "tookMs"> & {
  /** Nothing listens on the port. */
  refused?: boolean;
  /** The probe has left a line in the server's log. */
  logged?: boolean;
};

export type Judgement = Pick<Finding, "verdict" | "detail">;

/** One kind of direct check. It may throw where the engine fails, which makes the result `unknown`. */
export type Probe<Check> = (
  check: Check,
  container: Container,
  tools: CheckTools,
  options: CheckOptions,
) => Promise<Finding>;
