import type { Outcome } from "./action.ts";

export type LoopName = "watch";

export type Stop = "goal-met" | "budget-spent" | "stalled" | "needs-human" | "unverified" | "skipped";

export type ServiceState =
  "healthy" | "healed" | "starting" | "held" | "degraded" | "failing" | "emergency" | "unknown";

export interface ActionReport {
  action: string;
  outcome: Outcome["outcome"];
  container?: string;
  detail: string;
}

export interface ServiceReport {
  name: string;
  state: ServiceState;
  reason: string;
  actions: ActionReport[];
  /** Why heal stopped short of a cure. */
  stop?: Stop;
}

export interface LoopReport {
  loop: LoopName;
  dryRun: boolean;
  stop: Stop;
  /** What there is to say about the run as a whole. */
  reason?: string;
  services: ServiceReport[];
}

const GRAVEST_FIRST: Stop[] = ["needs-human", "budget-spent", "stalled", "unverified"];

export function overallStop(services: ServiceReport[]): Stop {
  return GRAVEST_FIRST.find((stop) => services.some((service) => service.stop === stop)) ?? "goal-met";
}

export function exitCodeOf({ stop, services }: LoopReport): number {
  const any = (state: ServiceState): boolean => services.some((service) => service.state === state);
  if (any("failing") || stop === "needs-human" || stop === "budget-spent" || stop === "stalled") return 1;
  if (any("unknown") || stop === "unverified") return 3;
  return any("emergency") ? 4 : 0;
}
