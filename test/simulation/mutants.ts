import { settingWith } from "./written-history.ts";

const GATE = "src/gate/gate.ts";
const GUARDS = "src/gate/guards.ts";
const service = "web";

const history = (setting: object, ...steps: [object, number][]) => ({ setting: settingWith(setting), steps });
const sicken = (how: string, name = service) => [{ do: "sicken", service: name, how }, 3000];
const crash = (name = service) => [{ do: "crash", service: name, code: 1 }, 3000];
const watch = (luck = {}, waitMs = 20_000) => [{ do: "watch", ...luck }, waitMs];
/** The event comes after the decision: before the gate's first look at the state, or, with no stall, after it. */
const atGate = (event: object, stallMs = 50) => ({ atGate: { request: 1, stallMs, event } });

/** The plan refuses these too, and no event can come in between. Without that, the gate alone has to. */
export const CARELESS_PLAN = {
  name: "the plan's look at the owner",
  file: "src/incident/plan.ts",
  from: "ownershipRefusal(target, ownIds)",
  to: "undefined",
};

/** Each replaces an expression of heal's source, and has a history in which that breaks a promise. */
export const MUTANTS = [
  {
    name: "taking the claim",
    file: GATE,
    from: "this.setting.claims.take(state, { service, containers })",
    to: "undefined",
    breaks: [1, /without the only claim/],
    history: history({}, sicken("incurable"), watch({}, 4), watch()),
  },
  {
    name: "the look for another claim on the container",
    file: GATE,
    from: "claims.rival(state, { service: name, containers })",
    to: "undefined",
    breaks: [1, /while another action on it is under way/],
    history: history({ hasTwin: true }, sicken("curable"), watch()),
  },
  {
    name: "the look at its own lease",
    file: GATE,
    from: "claims.lost",
    to: "false",
    breaks: [1, /without the only claim/],
    history: history({}, crash(), watch(atGate({ do: "leases expire" }))),
  },
  {
    name: "the refusal of a stale decision",
    file: GATE,
    from: "decision.isCurrent(state)",
    to: "true",
    breaks: [7, /closing message/],
    history: history(
      { web: { allow: ["start"] } },
      crash(),
      watch(atGate({ do: "post-deploy", service, loses: { write: 1, what: "request" } }, 5000)),
    ),
  },
  {
    name: "the allowlist",
    file: GUARDS,
    from: "allowlistRefusal(service, actionName(action), nowMs)",
    to: "undefined",
    breaks: [1, /is not allowed/],
    history: history({ allowedForMs: 3_600_000 }, crash(), watch(atGate({ do: "jump", ms: 7_200_000 }))),
  },
  {
    name: "the guard of an orchestrator's container",
    file: "src/incident/allowlist.ts",
    from: "orchestratorOf(container)",
    to: "undefined",
    breaks: [1, /no policy may touch/],
    history: history({ dbOwner: "swarm" }, sicken("curable", "db"), watch()),
  },
  {
    name: "the guard of heal's own container",
    file: GUARDS,
    from: "ownershipRefusal(container, ownIds)",
    to: "undefined",
    alongWith: [CARELESS_PLAN.name],
    breaks: [1, /no policy may touch/],
    history: history({ dbOwner: "heal" }, sicken("curable", "db"), watch()),
  },
  {
    name: "the guard of a pause",
    file: GUARDS,
    from: "holdOn(name, policy, state, nowMs) ?? holdOnContainers(target ? [target] : [], policy, state, nowMs)",
    to: "undefined",
    breaks: [5, /start of web, which is paused/],
    history: history({}, crash(), watch(atGate({ do: "pause", service }))),
  },
  {
    name: "the guard of a pause in the daemon",
    file: GATE,
    from: "ACTIONS[action.kind].guards",
    to: "[]",
    breaks: [5, /start of web, which is paused/],
    history: history({}, [{ do: "daemon", forMs: 20_000, ...atGate({ do: "pause" }) }, 3000], crash()),
  },
  {
    name: "the guards' second turn, under the lock",
    file: GATE,
    from: "this.refusal(action, request, change.state)",
    to: "undefined",
    breaks: [5, /start of web, which is paused/],
    history: history({}, crash(), watch(atGate({ do: "pause", service }, 0))),
  },
  {
    name: "the guard of a pause for jobs",
    file: GATE,
    from: "guard(facts)",
    to: "undefined",
    breaks: [5, /a job was ended while the host is paused/],
    history: history(
      {},
      [{ do: "job", stuck: true, endWhenStuck: true }, 20_000],
      [{ do: "smart", ...atGate({ do: "pause" }) }, 3000],
    ),
  },
  {
    name: "the service's budget",
    file: "src/incident/budget.ts",
    from: "repairsLeft(service, state, nowMs) === 0",
    to: "false",
    breaks: [1, /over the service's budget/],
    history: history({ web: { perHour: 1 } }, sicken("curable"), watch(), sicken("curable"), watch()),
  },
  {
    name: "the guard of the budgets",
    file: GUARDS,
    from: "budgetRefusal(service, policy, state, nowMs)",
    to: "undefined",
    breaks: [1, /start of \w+ is over the host's budget/],
    history: history({ hostPerHour: 1 }, crash(), crash("db"), watch()),
  },
  {
    name: "the guard of the host's budget for swaps",
    file: GUARDS,
    from: "hostBudgetRefusal(service, policy, state, nowMs)",
    to: "undefined",
    breaks: [1, /emergency of \w+ is over the host's budget/],
    history: history(
      { hostPerHour: 1, web: { allow: ["emergency"] }, db: { allow: ["emergency"] } },
      ...[crash(), crash("db"), watch()],
    ),
  },
  {
    name: "the charge",
    file: GATE,
    from: "charge(state, service, actionName(action), nowMs, nowMs)",
    to: "undefined",
    breaks: [1, /over the service's budget/],
    history: history({ web: { perHour: 1 } }, crash(), watch(), crash(), watch()),
  },
  {
    name: "the guard of a run that is ending",
    file: GUARDS,
    from: '"the run is ending"',
    to: "undefined",
    breaks: [2, /after heal was asked to stop/],
    history: history({}, crash(), watch(atGate({ do: "terminate" }))),
  },
  {
    name: "the prune's wait for deploys",
    file: GATE,
    from: "claims.anyHeld(state)",
    to: "false",
    breaks: [6, /a prune during a deploy/],
    history: history(
      {},
      [{ do: "disk fills" }, 0],
      [{ do: "smart", ...atGate({ do: "heal deploy", service, quality: "good" }) }, 20_000],
    ),
  },
  {
    name: "the prune's guard of a pause",
    file: GUARDS,
    from: "pruneRefusal(policy, state, nowMs)",
    to: "undefined",
    breaks: [5, /a prune while the host is paused/],
    history: history({}, [{ do: "disk fills" }, 0], [{ do: "smart", ...atGate({ do: "pause" }) }, 3000]),
  },
  {
    name: "the fresh look",
    file: GATE,
    from: "await this.freshLook(action, request)",
    to: "undefined",
    breaks: [1, /no fresh look/],
    history: history({}, sicken("curable"), watch(atGate({ do: "stop", service }))),
  },
  {
    name: "the intent before the action",
    file: GATE,
    from: '"intent"',
    to: '"step"',
    breaks: [1, /no intent in the audit log/],
    history: history({}, crash(), watch()),
  },
  {
    name: "the journal of a swap",
    file: "src/gate/swap.ts",
    from: "releaseStore.saveSwap(swap)",
    to: "undefined",
    breaks: [8, /stand-in|restart policy|left it down/],
    history: history(
      { web: { restart: "always" } },
      sicken("incurable"),
      watch({ dies: { write: 4, calls: 0 } }),
    ),
  },
  {
    name: "the journal of a restart",
    file: "src/incident/journal.ts",
    from: "{ action: name, atMs, run: container?.run }",
    to: "undefined",
    breaks: [8, /left it down/],
    history: history({}, sicken("curable"), watch({ dies: { write: 1, calls: 0 } })),
  },
];
