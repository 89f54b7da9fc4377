import { dirname } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import type { EngineReader } from "../docker/reader.ts";
import type { EngineWriter } from "../docker/writer.ts";
import { assess } from "../incident/assessment.ts";
import { charge } from "../incident/budget.ts";
import { changeSince } from "../incident/fresh-look.ts";
import { beginRepair, endRepair, type JournalEntry } from "../incident/journal.ts";
import { type Subject, serviceNamed } from "../incident/roster.ts";
import { interestIn } from "../incident/selection.ts";
import { type Action, actionName, type Outcome, type Repair, targetOf } from "../model/action.ts";
import type { AuditRecord } from "../model/audit.ts";
import { describeHolder } from "../model/claim.ts";
import type { Container } from "../model/container.ts";
import type { Failing, ServiceHistory } from "../model/diagnosis.ts";
import { HealError } from "../model/error.ts";
import type { Policy, Service } from "../model/policy.ts";
import type { ReleaseStore } from "../model/release.ts";
import type { Scrub } from "../model/secrets.ts";
import {
  type Change,
  editRecord,
  incidentOf,
  recordOf,
  type State,
  type StateStore,
} from "../model/state.ts";
import { type Clock, SECOND } from "../model/time.ts";
import type { Claims } from "../store/claims.ts";
import { ACTIONS, perform } from "./actions.ts";
import type { DeployCommand } from "./deploy-command.ts";
import type { Writer } from "./writer.ts";

export interface GateSetting {
  /** For the audit log. */
  loop: string;
  policy: Policy;
  claims: Claims;
  store: StateStore;
  /** One write under the host's lock. */
  write<T>(edit: (change: Change) => T): Promise<T>;
  releaseStore: ReleaseStore;
  reader: EngineReader;
  clock: Clock;
  scrub: Scrub;
  ownIds: string[];
  /** Once aborted, no repair begins. */
  signal: AbortSignal;
  /** Once aborted, a remedy that is running is ended. */
  ending: AbortSignal;
  onDeployEnd?: DeployCommand["onEnd"];
}

export interface Request {
  reason: string;
  /** The service to claim. Unset for an action on the host. */
  service?: string;
  /** The names of its containers, which are claimed with it. */
  containers?: string[];
  /** What a repair rests on. `paid`: it goes on with a try that has been charged. */
  repair?: { subject: Subject; failing: Failing; memory: ServiceHistory; paid?: boolean };
  /** The service whose allowlist covers an action that is no repair. */
  allowedBy?: Service;
  /** The decision behind it, which is saved in the same write as the intent. */
  decision?: { isCurrent(state: State): boolean; save(change: Change): void };
}

const LOST_CLAIM = "this run no longer holds its claim";

/** The only way to change a host. */
export class Gate {
  /** It has done something that concerns no service, such as a prune. */
  changedHost = false;
  /** Bounds the repairs in flight. */
  private readonly slots: LimitFunction;

  constructor(
    private readonly writer: Writer,
    private readonly setting: GateSetting,
  ) {
    this.slots = pLimit(setting.policy.limits.parallel);
  }

  /** Claim, allowlist, holds, budget, a fresh look, the intent, the action, the outcome. */
  perform(action: Action, request: Request): Promise<Outcome> {
    // The slot comes first, so that no queue stands between the fresh look and the action.
    return request.repair ? this.slots(() => this.pass(action, request)) : this.pass(action, request);
  }

  private async pass(action: Action, request: Request): Promise<Outcome> {
    const { store, write } = this.setting;
    const early = this.refusal(action, request, store.read()) ?? (await this.freshLook(action, request));
    if (early?.stale) return early;
    const admission = await write((change): Outcome | { atMs: number } => {
      // Asked again under the lock: a pause or another service's repair may have come in meanwhile.
      const denial = early ?? this.refusal(action, request, change.state);
      if (!denial) return this.admit(action, request, change);
      if (!denial.stale)
        change.audit({ ...this.entry(action, request, change.state), kind: "denied", text: denial.detail });
      return denial;
    });
    if ("outcome" in admission) return admission;

    const outcome = await this.act(action, request);
    await write(({ state, audit, nowMs }) => {
      const { service = "", repair } = request;
      const entry = journalEntry(action, request, admission.atMs);
      if (entry && repair)
        editRecord(state, service, endRepair(recordOf(state, service), entry, repair.memory, outcome, nowMs));
      const result = outcome.uncertain ? "unknown" : outcome.outcome;
      audit({
        ...this.entry(action, request, state),
        kind: "outcome",
        outcome: result,
        text: outcome.detail,
      });
    });
    if (request.service === undefined && outcome.outcome === "done") this.changedHost = true;
    return outcome;
  }

  private refusal(action: Action, request: Request, state: State): Outcome | undefined {
    const { claims, signal, policy, clock, ownIds } = this.setting;
    const { service: name, containers = [], repair, decision } = request;
    if (claims.lost) return denied(LOST_CLAIM);
    const rival = name === undefined ? undefined : claims.rival(state, { service: name, containers });
    if (rival) return { ...denied(`it is claimed by ${describeHolder(rival)}`), stale: true };
    if (decision && !decision.isCurrent(state))
      return { ...denied("it has changed since the look"), stale: true };

    const facts = {
      ...{
        action,
        name,
        service: repair?.subject.service ?? request.allowedBy,
        paid: repair?.paid,
        policy,
        state,
        ownIds,
      },
      isEnding: signal.aborted,
      anyClaim: (): boolean => claims.anyHeld(state),
      nowMs: clock.nowMs(),
    };
    for (const guard of ACTIONS[action.kind].guards) {
      const why = guard(facts);
      if (why) return denied(why);
    }
    return undefined;
  }

  private async freshLook(action: Action, { repair }: Request): Promise<Outcome | undefined> {
    if (!repair) return undefined;
    const { reader, store } = this.setting;
    const { subject, failing, memory } = repair;
    const snapshot = await reader.snapshot((listed) => interestIn(subject.service.selector, listed));
    const { unfinished } = recordOf(store.read(), subject.service.name);
    const why = changeSince(failing, targetOf(action), assess({ subject, snapshot, memory, unfinished }));
    return why === undefined ? undefined : denied(why);
  }

  /** Claims, pays and journals. If this cannot be written, nothing happens. */
  private admit(action: Action, request: Request, change: Change): { atMs: number } {
    const { state, nowMs } = change;
    const { service, containers = [], repair, reason } = request;
    if (service !== undefined) this.setting.claims.take(state, { service, containers });
    request.decision?.save(change);
    const entry = journalEntry(action, request, nowMs);
    if (entry && service !== undefined) {
      editRecord(state, service, beginRepair(recordOf(state, service), entry));
      if (!entry.paid) charge(state, service, actionName(action), nowMs, nowMs);
    }
    if (action.kind === "prune") state.prunedAtMs = nowMs;
    const data = repair && { charged: !repair.paid };
    change.audit({ ...this.entry(action, request, state), kind: "intent", text: reason, data });
    return { atMs: nowMs };
  }

  private act(action: Action, request: Request): Promise<Outcome> {
    const { loop, policy, store, claims, ending, reader, releaseStore, scrub } = this.setting;
    const { service = "", repair } = request;
    const step = (text: string): void => {
      if (claims.lost)
        throw new HealError(
          "state-busy",
          `heal stopped halfway: ${LOST_CLAIM}.`,
          "The next run finishes or undoes the swap.",
        );
      store.change(({ state, audit }) =>
        audit({ ...this.entry(action, request, state), kind: "step", text }),
      );
    };
    const { stopTimeoutMs } = repair?.subject.service ?? serviceNamed(policy, service) ?? policy.defaults;
    return perform(action, {
      ...{ ...this.writer, reader, releaseStore, scrub, service, step },
      engine: withStopTimeout(this.writer.engine, stopTimeoutMs),
      adopt: (pid, fate) => claims.lease.adopt(pid, fate),
      signal: ending,
      onDeployEnd: this.setting.onDeployEnd,
      longestMs: 0.95 * policy.limits.runMs,
      invokedBy: `heal ${loop} (pid ${process.pid})`,
      cwd: policy.file && dirname(policy.file),
    });
  }

  private entry(
    action: Action,
    { service, repair }: Request,
    state: State,
  ): Omit<AuditRecord, "kind" | "text"> {
    return {
      loop: this.setting.loop,
      service,
      incident: service && incidentOf(recordOf(state, service), repair?.failing.finding?.key)?.id,
      action: actionName(action),
      container: targetOf(action)?.name,
    };
  }
}

function denied(detail: string): Outcome {
  return { outcome: "denied", detail };
}

function journalEntry(action: Action, { repair }: Request, atMs: number): JournalEntry | undefined {
  return repair && { action: action as Repair, key: repair.failing.finding?.key, paid: repair.paid, atMs };
}

/** The policy's `stop_timeout` takes the place of each container's own, in heal's stops alone. */
function withStopTimeout(engine: EngineWriter, timeoutMs: number | undefined): EngineWriter {
  if (timeoutMs === undefined) return engine;
  const timed = (container: Container): Container => ({
    ...container,
    ownStopTimeoutS: Math.ceil(timeoutMs / SECOND),
    stopTimeoutMs: Math.max(timeoutMs, (container.restartTimeoutS ?? 0) * SECOND),
  });
  return Object.assign(Object.create(engine), {
    stop: (container: Container) => engine.stop(timed(container)),
    restart: (container: Container) => engine.restart(timed(container)),
  });
}
