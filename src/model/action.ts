import type { Container, ContainerSummary } from "./container.ts";
import type { Job } from "./job.ts";
import type { Remedy } from "./policy.ts";
import type { Image, Recipe, Swap, SwapAction } from "./release.ts";
import type { TrialStart } from "./trial.ts";

/** Everything that heal can do to a host. No variant carries a shell string. */
export type Action = Repair | TrialStep | Upkeep;

/** What `allow` must name, and a budget pays for. */
export type Repair =
  | { kind: "start" | "restart"; container: Container }
  | { kind: "exec"; name: string; remedy: Remedy; container: Container }
  | { kind: "run"; name: string; remedy: Remedy; container?: Container }
  | { kind: "redeploy"; argv: string[]; container?: Container }
  | { kind: "swap"; name: SwapAction; swap: Swap; recipes: Recipe[]; container?: Container };

/** What `allow` must name as `trial`. It costs no budget, since it leaves the service as it is. */
type TrialStep =
  | { kind: "trial"; trial: string; start: TrialStart }
  | { kind: "before-trial"; name: "trial"; what: string; argv: string[] };

/** Changes that are no repairs and cost no budget: the caller's own deploy, and what prepares or follows a swap. */
type Upkeep =
  | { kind: "deploy"; argv: string[] }
  | { kind: "end-job"; job: Job }
  | { kind: "prune" }
  | { kind: "remove-trial"; trial: string }
  | { kind: "guard-image"; image: Image }
  | { kind: "release-image"; imageId: string }
  | { kind: "commit-swap" | "undo-swap" | "resume-swap"; swap: Swap }
  | { kind: "stop-original"; container: Container }
  | {
      kind: "remove-original";
      container: Container;
      standIns: Container[];
      guard?: { volumes: string[]; image: Image };
    }
  | { kind: "clear-leftovers"; leftovers: ContainerSummary[]; withJournal: boolean };

/** The word that `allow` must hold for this action. */
export function actionName(action: Action): string {
  return "name" in action ? action.name : action.kind;
}

export interface Outcome {
  outcome: "planned" | "done" | "failed" | "denied";
  detail: string;
  /** Trying anything more would be useless or unsafe until a person has looked. */
  needsPerson?: boolean;
  /** The engine's answer was lost, so the action may or may not have happened. */
  uncertain?: boolean;
  /** The engine answered, and would not do it. */
  refused?: boolean;
  /** It was denied only because the service has changed or is claimed, so the next look decides anew. */
  stale?: boolean;
}

/** The container that this action is aimed at, if there is one. */
export function targetOf(action: Action): Container | undefined {
  return "container" in action ? action.container : undefined;
}
