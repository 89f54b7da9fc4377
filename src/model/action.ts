import type { Container } from "./container.ts";
import type { Remedy } from "./policy.ts";

/** Everything that heal can do to a host. No variant carries a shell string. */
export type Action =
  | { kind: "start" | "restart"; container: Container }
  | { kind: "exec"; name: string; remedy: Remedy; container: Container }
  | { kind: "run"; name: string; remedy: Remedy; container?: Container };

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
}
