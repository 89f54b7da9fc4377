import { dirname } from "node:path";
import type { LimitFunction } from "p-limit";
import type { EngineReader } from "../docker/reader.ts";
import { allowlistRefusal, ownershipRefusal } from "../incident/allowlist.ts";
import { assess } from "../incident/assessment.ts";
import { budgetRefusal, charge, hostBudgetRefusal } from "../incident/budget.ts";
import { countRepair } from "../incident/counts.ts";
import { changeSince } from "../incident/fresh-look.ts";
import { holdOn } from "../incident/holds.ts";
import { openIncident } from "../incident/incident.ts";
import { pruneRefusal } from "../incident/prune.ts";
import type { Subject } from "../incident/roster.ts";
import { interestIn } from "../incident/selection.ts";
import { remember, withHostCommand } from "../incident/service-history.ts";
import { type Action, actionName, type Chore, type Outcome } from "../model/action.ts";
import type { AuditRecord } from "../model/audit.ts";
import type { Failing, ServiceHistory } from "../model/diagnosis.ts";
import { HealError } from "../model/error.ts";
import type { Policy } from "../model/policy.ts";
import type { ReleaseStore } from "../model/release.ts";
import type { LoopName } from "../model/report.ts";
import type { Scrub } from "../model/secrets.ts";
import {
  type Change,
  editRecord,
  incidentOf,
  recordOf,
  type State,
  type StateStore,
} from "../model/state.ts";
import type { Clock } from "../model/time.ts";
import type { Lock } from "../store/lock.ts";
import { perform } from "./perform.ts";
import type { Writer } from "./writer.ts";

export interface GateSetting {
  loop: LoopName;
  policy: Policy;
  lock: Lock;
  store: StateStore;
  releaseStore: ReleaseStore;
  reader: EngineReader;
  writer: Writer;
  /** Bounds the actions in flight on the whole host. */
  slots: LimitFunction;
  clock: Clock;
  scrub: Scrub;
  ownIds: string[];
  /** Once aborted, no repair begins. */
  signal: AbortSignal;
  /** Once aborted, a remedy that is running is ended. */
  ending: AbortSignal;
}

export interface GateRequest {
  subject: Subject;
  action: Action;
  /** The diagnosis that the plan rests on. */
  failing: Failing;
  memory: ServiceHistory;
  reason: string;
  /** The same repair has been paid for already, at another replica. */
  paid: boolean;
}

type Entry = Omit<AuditRecord, "kind" | "text">;

const LOST_LOCK = "this run no longer holds the lock";

/** The only door to a change. */
export class Gate {
  /** It has done a chore that concerns no service, such as a prune. */
  changedHost = false;

  constructor(private readonly setting: GateSetting) {}

  /** A repair: lock, allowlist, budget, a fresh look, the intent, the action, the outcome. */
  pass(request: GateRequest): Promise<Outcome> {
    const { store, slots } = this.setting;
    const { subject, action, failing } = request;
    const finding = failing.finding?.key;
    const { name } = subject.service;
    // The slot comes first, so that no queue stands between the fresh look and the action.
    return slots(async () => {
      const early = this.refusal(request, store.read()) ?? (await this.staleness(request));
      const denial = store.change((change) => {
        // Asked again under the guard: a pause or another service's repair may have come in meanwhile.
        const why = early ?? this.refusal(request, change.state);
        if (why)
          change.audit({ ...this.entry(name, action, change.state, finding), kind: "denied", text: why });
        else this.declare(request, change);
        return why;
      });
      if (denial) return { outcome: "denied", detail: denial };
      return this.act(name, action, finding, ({ outcome, detail, uncertain }, state) => {
        const record = editRecord(state, name);
        countRepair(state, name, actionName(action), uncertain ? "unknown" : outcome);
        // A swap has a journal of its own.
        if (!uncertain || action.kind === "swap") record.unfinished = undefined;
        const attempt = incidentOf(record, finding)?.attempts.at(-1);
        if (attempt && attempt.outcome !== "failed") Object.assign(attempt, { outcome, detail });
      });
    });
  }

  /** A chore needs no permission of its own: a swap must be undone even after its permission has expired. */
  async chore(service: string | undefined, chore: Chore, reason: string): Promise<Outcome> {
    const { store, lock, policy } = this.setting;
    const denial = store.change(({ state, nowMs, audit }) => {
      const hold = service === undefined ? undefined : holdOn(service, policy, state, nowMs);
      const why = lock.owned()
        ? chore.kind === "prune"
          ? pruneRefusal(policy, state, nowMs)
          : hold
        : LOST_LOCK;
      if (!why && chore.kind === "prune") state.prunedAtMs = nowMs;
      audit({ ...this.entry(service, chore, state), kind: why ? "denied" : "intent", text: why ?? reason });
      return why;
    });
    if (denial) return { outcome: "denied", detail: denial };
    const outcome = await this.act(service, chore);
    if (service === undefined && outcome.outcome === "done") this.changedHost = true;
    return outcome;
  }

  private refusal({ subject: { service }, action, paid }: GateRequest, state: State): string | undefined {
    const { lock, signal, policy, clock, ownIds } = this.setting;
    const nowMs = clock.nowMs();
    if (signal.aborted) return "the run is ending";
    if (!lock.owned()) return LOST_LOCK;
    const budget = action.kind === "swap" ? hostBudgetRefusal : budgetRefusal;
    return (
      allowlistRefusal(service, actionName(action), nowMs) ??
      (action.container && ownershipRefusal(action.container, ownIds)) ??
      holdOn(service.name, policy, state, nowMs) ??
      (paid ? undefined : budget(service, policy, state, nowMs))
    );
  }

  private async staleness({ subject, action, failing, memory }: GateRequest): Promise<string | undefined> {
    const { reader, store } = this.setting;
    const snapshot = await reader.snapshot((listed) => interestIn(subject.service.selector, listed));
    const { unfinished } = recordOf(store.read(), subject.service.name);
    return changeSince(failing, action.container, assess({ subject, snapshot, memory, unfinished }));
  }

  /** Pays for the action and journals it. If this cannot be written, nothing happens. */
  private declare({ subject, action, failing, memory, reason, paid }: GateRequest, change: Change): void {
    const { state, nowMs } = change;
    const { name } = subject.service;
    remember(
      change,
      name,
      "remedy" in action
        ? withHostCommand({ ...memory, graceFromMs: nowMs }, action, nowMs, nowMs + action.remedy.timeoutMs)
        : memory,
    );
    const incident = openIncident(change, name, failing);
    if (!paid) {
      incident.attempts.push({ action: actionName(action), atMs: nowMs });
      charge(state, name, actionName(action), nowMs, nowMs);
    }
    editRecord(state, name).unfinished = {
      action: actionName(action),
      atMs: nowMs,
      run: action.container?.run,
    };
    change.audit({
      ...this.entry(name, action, state, failing.finding?.key),
      kind: "intent",
      text: reason,
      data: { charged: !paid },
    });
  }

  private async act(
    service: string | undefined,
    work: Action | Chore,
    finding?: string,
    note?: (outcome: Outcome, state: State) => void,
  ): Promise<Outcome> {
    const { writer, loop, policy, store, lock } = this.setting;
    const step = (text: string): void => {
      if (!lock.owned())
        throw new HealError(
          "state-busy",
          `heal stopped halfway: ${LOST_LOCK}.`,
          "The next run finishes or undoes the swap.",
        );
      store.change(({ state, audit }) => audit({ ...this.entry(service, work, state), kind: "step", text }));
    };
    const outcome = await perform(work, {
      ...this.setting,
      ...writer,
      step,
      signal: this.setting.ending,
      service: service ?? "",
      invokedBy: `heal ${loop} (pid ${process.pid})`,
      cwd: policy.file && dirname(policy.file),
    });
    store.change(({ state, audit }) => {
      note?.(outcome, state);
      const result = outcome.uncertain ? "unknown" : outcome.outcome;
      audit({
        ...this.entry(service, work, state, finding),
        kind: "outcome",
        outcome: result,
        text: outcome.detail,
      });
    });
    return outcome;
  }

  private entry(service: string | undefined, work: Action | Chore, state: State, finding?: string): Entry {
    return {
      loop: this.setting.loop,
      service,
      incident: service && incidentOf(recordOf(state, service), finding)?.id,
      action: actionName(work),
      container: "container" in work ? work.container?.name : undefined,
    };
  }
}
