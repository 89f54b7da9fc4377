import { allowlistRefusal, ownershipRefusal } from "../incident/allowlist.ts";
import { budgetRefillMs, budgetRefusal, repairsLeft } from "../incident/budget.ts";
import { FAULTS } from "../incident/faults.ts";
import { holdOn, pauseOn } from "../incident/holds.ts";
import type { Seen } from "../incident/observation.ts";
import { ancestorsOf } from "../incident/roster.ts";
import { missingDaemon, missingDaemonText } from "../incident/staleness.ts";
import { wakeCommand } from "../incident/wording.ts";
import { describeHolder } from "../model/claim.ts";
import type { Diagnosis } from "../model/diagnosis.ts";
import type { Condition, ServiceReport, ServiceState } from "../model/report.ts";
import { recordOf, type State } from "../model/state.ts";
import { counted, listed } from "../model/text.ts";
import { formatInstant, formatSpan, SECOND } from "../model/time.ts";
import { overviewOf } from "../releases/overview.ts";
import { claimant } from "../store/claims.ts";
import { readDaemonSign } from "../store/daemon-sign.ts";
import { lookAt } from "./look-at.ts";
import type { Observer } from "./observer.ts";
import type { Ports } from "./ports.ts";
import { WATCH } from "./profiles.ts";
import { Reconciler } from "./reconciler.ts";
import { Records } from "./records.ts";

export interface Explanation {
  /** What a dry run says of it. */
  report: ServiceReport;
  seen: Seen;
  /** Root causes first, and its proxy last. */
  dependencies: { name: string; role: "dependency" | "proxy"; state: ServiceState; reason: string }[];
  /** What a repair needs. Those that do not hold keep heal from more. */
  limits: Condition[];
  claimedBy?: string;
  /** Why heal stops, where it does. */
  stopped?: string;
  /** A person was told before this look. */
  wasTold: boolean;
  next?: string;
  /** Where a person could take it back to, once heal has stopped. */
  rollbackTarget?: string;
}

const STATES: Record<Diagnosis["kind"], ServiceState> = {
  healthy: "healthy",
  unknown: "unknown",
  starting: "starting",
  suspect: "degraded",
  held: "held",
  failing: "failing",
};

/** A dry run of one service, with what it rests on. `ports` must be a dry run's. */
export async function explain(name: string, ports: Ports): Promise<Explanation> {
  const { store, clock, leases, policy } = ports;
  const before = structuredClone(store.read());
  const records = new Records(store, clock);
  const signal = AbortSignal.timeout(policy.limits.runMs);
  const reconciler = new Reconciler({ loop: "watch", ports, records, signal }, { profileOf: () => WATCH });
  const { observer, works } = reconciler;
  const holder = claimant(before, name, leases);
  const claimedBy = holder && describeHolder(holder);

  let { seen } = await lookAt(name, observer);
  const { diagnosis } = seen;
  if (!holder) {
    if (diagnosis.kind === "suspect") {
      const span = formatSpan(Math.max(SECOND, diagnosis.untilMs - clock.nowMs()));
      ports.progress(`${name}: ${diagnosis.reason}. That is tolerated for ${span} more.`);
    }
    await reconciler.begin(({ service }) => service.name === name);
    await reconciler.drain();
    if (reconciler.failure) throw reconciler.failure;
    seen = works.get(name)?.seen ?? seen;
  }
  const report = works.get(name)?.report ?? {
    name,
    state: STATES[diagnosis.kind],
    reason: diagnosis.reason,
    actions: [],
  };

  const { incident, memory } = records.get(name);
  const pause = pauseOn(name, before, clock.nowMs());
  const stops = report.stop !== undefined && report.actions.length === 0;
  const isStuck = stops && report.state === "failing";
  const { target } = overviewOf(name, records.get(name), ports.releaseStore);
  const mayGoBack = isStuck && target && !allowlistRefusal(seen.subject.service, "rollback", clock.nowMs());
  const wake = wakeCommand(seen);
  const next = [
    holder && `heal log ${name} --follow`,
    pause && `when you are done: heal resume${pause.service ? ` ${name}` : ""}`,
    (stops || report.state === "emergency") && incident?.next,
    wake && `if it is to run: ${wake}`,
    report.state === "failing" && memory.waitingFor && `heal explain ${memory.waitingFor}`,
    report.actions.length > 0 && "to have that done now: heal watch",
    report.state === "unknown" && "heal doctor",
  ].find(Boolean);
  return {
    ...{ report, seen, claimedBy },
    dependencies: await dependenciesOf(seen, observer),
    limits: [allowlistOf(seen, isStuck, clock.nowMs()), ...limitsOf(seen, before, claimedBy, ports)],
    rollbackTarget: mayGoBack ? target.image : undefined,
    stopped: stops ? incident?.told : undefined,
    wasTold: recordOf(before, name).incident?.escalatedAtMs !== undefined,
    next: next || undefined,
  };
}

async function dependenciesOf({ subject }: Seen, observer: Observer): Promise<Explanation["dependencies"]> {
  const { roster } = observer;
  const { proxy, service } = subject;
  const names = new Set([...ancestorsOf(service.name, roster.subjects), ...(proxy ? [proxy] : [])]);
  const looks = await Promise.all([...names].map((name) => observer.neighbour(name, roster)));
  return looks
    .flatMap((look) => look ?? [])
    .map(({ subject: { service: other }, diagnosis: { kind, reason } }) => ({
      name: other.name,
      role: other.name === proxy ? "proxy" : "dependency",
      state: STATES[kind],
      reason,
    }));
}

/** Once heal has stopped, it also names the built-in repairs that would fit and that the policy leaves out. */
function allowlistOf({ subject: { service }, diagnosis }: Seen, isStuck: boolean, nowMs: number): Condition {
  const named = service.allow.map(({ action }) => action);
  const expired = named.flatMap((action) => allowlistRefusal(service, action, nowMs) ?? []);
  const allowed = named.filter((action) => !allowlistRefusal(service, action, nowMs));
  const fits = isStuck && diagnosis.kind === "failing" ? FAULTS[diagnosis.fault].fits : [];
  // An earlier release is no advice for what a start or a restart may cure, least of all for a data store.
  const lacking = (
    fits.some((kind) => kind === "start" || kind === "restart")
      ? fits.filter((kind) => kind !== "swap")
      : fits
  )
    .map((kind) => (kind === "swap" ? "emergency" : kind))
    .filter((action) => ["start", "restart", "emergency"].includes(action) && !named.includes(action));
  const summary = `${listed(allowed, allowed.length)}${lacking.length > 0 ? `, but not ${lacking.join(" or ")}` : ""}`;
  return {
    name: "allowlist",
    holds: allowed.length > 0 && lacking.length + expired.length === 0,
    reason: [allowed.length > 0 ? summary : "no repair is allowed", ...expired].join("; "),
  };
}

function limitsOf(
  { subject, assessment }: Seen,
  state: State,
  claimedBy: string | undefined,
  ports: Ports,
): Condition[] {
  const { service } = subject;
  const { policy, ownIds, clock } = ports;
  const nowMs = clock.nowMs();
  const spent = budgetRefusal(service, policy, state, nowMs);
  const refill =
    spent && service.perHour > 0
      ? `, until ${formatInstant(budgetRefillMs(service, policy, state, nowMs))}`
      : "";
  const left = `${repairsLeft(service, state, nowMs)} of ${counted(service.perHour, "repair")} left this hour`;
  const gone = missingDaemon(readDaemonSign(ports.directory, nowMs), state.loops.watch, nowMs);
  const obstacles = {
    daemon: gone && missingDaemonText(gone, nowMs),
    hold: holdOn(service.name, policy, state, nowMs),
    claim: claimedBy,
    owner: assessment.containers.map((container) => ownershipRefusal(container, ownIds)).find(Boolean),
  };
  return [
    { name: "budget", holds: !spent, reason: spent ? spent + refill : left },
    ...Object.entries(obstacles).flatMap(([name, reason]) =>
      reason ? [{ name, holds: false, reason }] : [],
    ),
  ];
}
