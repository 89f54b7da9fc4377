import type { Outcome } from "./action.ts";
import type { PageResult } from "./page.ts";
import type { TrialReport } from "./trial.ts";

export type LoopName = "watch" | "post-deploy" | "smart" | "learn" | CommandName;

/** Runs that a person starts for one service. They keep no schedule. */
export const COMMAND_NAMES = ["rollback", "accept"] as const;
export type CommandName = (typeof COMMAND_NAMES)[number];

export type Stop = "goal-met" | "budget-spent" | "stalled" | "needs-human" | "unverified" | "skipped";

export type ServiceState =
  "healthy" | "healed" | "starting" | "held" | "degraded" | "failing" | "emergency" | "unknown";

export const STATES_GRAVEST_FIRST: ServiceState[] = [
  "failing",
  "emergency",
  "unknown",
  "degraded",
  "starting",
  "held",
  "healed",
  "healthy",
];

export interface ActionReport {
  action: string;
  outcome: Outcome["outcome"];
  container?: string;
  detail: string;
}

/** One round of a deploy check: the repair that came before it, if any, and what the checks then said. */
export interface Iteration {
  atMs: number;
  actions: ActionReport[];
  verdict: "pass" | "fail" | "unknown";
  reason: string;
  pages: PageResult[];
  /** The container's condensed log, where the checks failed. */
  log?: string;
}

/** One of the conditions for running a known-good release in a service's place. */
export interface Condition {
  name: string;
  holds: boolean;
  reason: string;
}

export interface ServiceReport {
  name: string;
  state: ServiceState;
  reason: string;
  actions: ActionReport[];
  /** Why heal stopped short of a cure. */
  stop?: Stop;
  conditions?: Condition[];
  iterations?: Iteration[];
  trial?: TrialReport;
}

export interface LoopReport {
  loop: LoopName;
  /** What people call this run, where that is not the loop's name. */
  command?: string;
  dryRun: boolean;
  stop: Stop;
  /** What there is to say about the run as a whole. */
  reason?: string;
  /** What the slow pass has to say of the host. */
  notes?: string[];
  /** It did something to the host, which only the notes tell of. */
  changedHost?: boolean;
  /** It looked at everything that it is there for, and came to its end. */
  whole?: boolean;
  /** The services that the slow pass should see again before its next turn. */
  again?: { name: string; atMs: number }[];
  services: ServiceReport[];
}

const GRAVEST_FIRST: Stop[] = ["needs-human", "budget-spent", "stalled", "unverified"];

export function overallStop(services: ServiceReport[]): Stop {
  return GRAVEST_FIRST.find((stop) => services.some((service) => service.stop === stop)) ?? "goal-met";
}

export function exitCodeOf({ stop, reason, services }: LoopReport): number {
  const any = (state: ServiceState): boolean => services.some((service) => service.state === state);
  if (services.some(({ trial }) => trial?.outcome === "failed")) return 4;
  // A stand-in needs a person too, but has a code of its own.
  const runFailed = reason !== undefined && (stop === "needs-human" || stop === "budget-spent");
  const pending = services.some(
    (each) =>
      (each.state === "degraded" && each.stop) || each.actions.some(({ outcome }) => outcome === "planned"),
  );
  if (any("failing") || runFailed || pending) return 1;
  if (any("unknown") || stop === "unverified") return 3;
  return any("emergency") ? 4 : 0;
}

export function isWell(state: ServiceState | undefined): boolean {
  return state === "healthy" || state === "healed";
}
