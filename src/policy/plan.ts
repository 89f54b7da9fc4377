import type { Action } from "../model/action.ts";
import type { Failing, Fault } from "../model/diagnosis.ts";
import type { Policy, Service } from "../model/policy.ts";
import type { Stop } from "../model/report.ts";
import { type Incident, recordOf, type State } from "../model/state.ts";
import { listed } from "../model/text.ts";
import { allowlistRefusal, ownershipRefusal } from "./allowlist.ts";
import { budgetRefusal } from "./budget.ts";

export interface Escalation {
  kind: "escalate";
  stop: Stop;
  reason: string;
  /** heal tries nothing more in this incident, whatever it sees next. */
  final: boolean;
}

/** One repair: the same remedy for each container that needs it. */
export interface Repair {
  kind: "repair";
  name: string;
  actions: Action[];
  reason: string;
}

export type Plan = Repair | Escalation;

export interface Situation {
  service: Service;
  failing: Failing;
  policy: Policy;
  state: State;
  ownIds: string[];
  nowMs: number;
}

/** A restart in a crash loop would only reset Docker's back-off, and `exec` needs a container that runs. */
const FITS: Record<Fault, Action["kind"][]> = {
  down: ["start", "run"],
  missing: ["run"],
  "crash-loop": ["run"],
  unhealthy: ["restart", "exec", "run"],
  http: ["restart", "exec", "run"],
  "network-cut": ["restart"],
  path: [],
  ambiguous: [],
};

const NOTHING_FITS: Partial<Record<Fault, string>> = {
  path: "the fault lies between the URL and the container, so a repair of the container would not help",
  ambiguous: "a repair might undo what a person wanted",
  "crash-loop": "Docker is already restarting it, and another restart would only reset its back-off",
  missing: "there is no container to start",
};

/** The next rung of the ladder, or why there is none. */
export function planRepair({ service, failing, policy, state, ownIds, nowMs }: Situation): Plan {
  const { incident } = recordOf(state, service.name);
  if (incident?.gaveUp) return { kind: "escalate", ...incident.gaveUp, final: true };
  const foreign = failing.targets.map((target) => ownershipRefusal(target, ownIds)).find(Boolean);
  if (foreign) return askPerson(foreign);

  const fitting = service.allow.flatMap(({ action: name }) => {
    const actions = actionsFor(name, service, failing);
    return actions[0] && FITS[failing.fault].includes(actions[0].kind) ? [{ name, actions }] : [];
  });
  const allowed = fitting.filter(({ name }) => !allowlistRefusal(service, name, nowMs));
  const next = allowed.find(({ name }) => triesOf(incident, name) < service.attempts);
  if (next) {
    const spent = budgetRefusal(service, policy, state, nowMs);
    if (spent) return { kind: "escalate", stop: "budget-spent", reason: spent, final: true };
    const reason = `${failing.reason}; ${next.name}, try ${triesOf(incident, next.name) + 1} of ${service.attempts}`;
    return { kind: "repair", ...next, reason };
  }
  if (allowed.length > 0) {
    const reason = `${listed(allowed.map(({ name }) => name))} did not cure it, and no other allowed remedy fits`;
    return { kind: "escalate", stop: "stalled", reason, final: true };
  }
  const expired = fitting[0] && allowlistRefusal(service, fitting[0].name, nowMs);
  return askPerson(expired ?? NOTHING_FITS[failing.fault] ?? notAllowed(service, failing));
}

export function askPerson(reason: string): Escalation {
  return { kind: "escalate", stop: "needs-human", reason, final: false };
}

export function triesOf(incident: Incident | undefined, action: string): number {
  return (
    incident?.attempts.slice(incident.countFrom).filter((attempt) => attempt.action === action).length ?? 0
  );
}

function actionsFor(name: string, service: Service, { targets }: Failing): Action[] {
  if (name === "start" || name === "restart") return targets.map((container) => ({ kind: name, container }));
  const remedy = service.remedies.get(name);
  if (!remedy) return [];
  return remedy.where === "host"
    ? [{ kind: "run", name, remedy, container: targets[0] }]
    : targets.map((container) => ({ kind: "exec", name, remedy, container }));
}

function notAllowed(service: Service, { fault }: Failing): string {
  return service.allow.length === 0
    ? "it is only watched: the policy allows no repair"
    : `it needs ${FITS[fault][0]}, which the policy does not allow`;
}
