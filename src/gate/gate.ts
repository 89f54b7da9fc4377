import { dirname } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import type { EngineReader } from "../docker/reader.ts";
import { type Action, actionName, type Outcome } from "../model/action.ts";
import type { AuditRecord } from "../model/audit.ts";
import type { Failing, Memory } from "../model/diagnosis.ts";
import type { Policy } from "../model/policy.ts";
import type { LoopName } from "../model/report.ts";
import type { Scrub } from "../model/secrets.ts";
import { type Change, editRecord, type Ledger, recordOf, type State } from "../model/state.ts";
import type { Clock } from "../model/time.ts";
import { allowlistRefusal, ownershipRefusal } from "../policy/allowlist.ts";
import { assess } from "../policy/assessment.ts";
import { budgetRefusal, withinHour } from "../policy/budget.ts";
import { changeSince } from "../policy/fresh-look.ts";
import { holdOn } from "../policy/holds.ts";
import { openIncident } from "../policy/incident.ts";
import { remember } from "../policy/memory.ts";
import type { Subject } from "../policy/roster.ts";
import { interestIn } from "../policy/selection.ts";
import type { Lock } from "../store/lock.ts";
import type { Hands } from "./hands.ts";
import { perform } from "./perform.ts";

export interface GateSetting {
  loop: LoopName;
  policy: Policy;
  lock: Lock;
  ledger: Ledger;
  reader: EngineReader;
  hands: Hands;
  clock: Clock;
  scrub: Scrub;
  ownIds: string[];
  signal: AbortSignal;
}

export interface GateRequest {
  subject: Subject;
  action: Action;
  /** The diagnosis that the plan rests on. */
  failing: Failing;
  memory: Memory;
  reason: string;
  /** The same repair has been paid for already, at another replica. */
  paid: boolean;
}

/** The only door to a change. */
export class Gate {
  private readonly slots: LimitFunction;

  constructor(private readonly setting: GateSetting) {
    this.slots = pLimit(setting.policy.limits.parallel);
  }

  pass(request: GateRequest): Promise<Outcome> {
    // The slot comes first, so that no queue stands between the fresh look and the action.
    return this.slots(async () => {
      const { ledger } = this.setting;
      const early = this.refusal(request, ledger.read()) ?? (await this.staleness(request));
      const denial = ledger.change((change) => {
        // Asked again under the guard: a pause or another service's repair may have come in meanwhile.
        const why = early ?? this.refusal(request, change.state);
        if (why) change.audit({ ...this.entry(request, change.state), kind: "denied", text: why });
        else this.declare(request, change);
        return why;
      });
      if (denial) return { outcome: "denied", detail: denial };
      const outcome = await this.act(request);
      ledger.change((change) => this.conclude(request, outcome, change));
      return outcome;
    });
  }

  private refusal({ subject: { service }, action, paid }: GateRequest, state: State): string | undefined {
    const { lock, signal, policy, clock, ownIds } = this.setting;
    const nowMs = clock.nowMs();
    if (signal.aborted) return "the run is ending";
    if (!lock.owned()) return "this run no longer holds the lock";
    return (
      allowlistRefusal(service, actionName(action), nowMs) ??
      (action.container && ownershipRefusal(action.container, ownIds)) ??
      holdOn(service.name, policy, state, nowMs) ??
      (paid ? undefined : budgetRefusal(service, policy, state, nowMs))
    );
  }

  private async staleness({ subject, action, failing, memory }: GateRequest): Promise<string | undefined> {
    const { reader, ledger } = this.setting;
    const snapshot = await reader.snapshot((listed) => interestIn(subject.service.selector, listed));
    const { unfinished } = recordOf(ledger.read(), subject.service.name);
    return changeSince(failing, action.container, assess({ subject, snapshot, memory, unfinished }));
  }

  /** Pays for the action and journals it. If this cannot be written, nothing happens. */
  private declare(request: GateRequest, change: Change): void {
    const { subject, action, failing, memory, reason, paid } = request;
    const { state, nowMs } = change;
    const { name } = subject.service;
    remember(change, name, "remedy" in action ? { ...memory, graceFromMs: nowMs } : memory);
    const incident = openIncident(change, name, failing);
    const record = editRecord(state, name);
    if (!paid) {
      incident.attempts.push({ action: actionName(action), atMs: nowMs });
      record.repairsAtMs = [...withinHour(record.repairsAtMs, nowMs), nowMs];
      state.repairsAtMs = [...withinHour(state.repairsAtMs, nowMs), nowMs];
    }
    record.unfinished = { action: actionName(action), atMs: nowMs, run: action.container?.run };
    change.audit({
      ...this.entry(request, state),
      kind: "intent",
      text: reason,
      data: { attempt: !paid, charged: !paid },
    });
  }

  private act({ subject, action }: GateRequest): Promise<Outcome> {
    const { hands, loop, signal, scrub, lock, policy } = this.setting;
    return perform(action, {
      hands,
      signal,
      scrub,
      service: subject.service.name,
      invokedBy: `heal ${loop} (pid ${process.pid})`,
      cwd: policy.file && dirname(policy.file),
      adopt: (pid) => lock.adopt(pid, "end"),
    });
  }

  private conclude(request: GateRequest, { outcome, detail, uncertain }: Outcome, change: Change): void {
    const record = editRecord(change.state, request.subject.service.name);
    if (!uncertain) record.unfinished = undefined;
    const attempt = record.incident?.attempts.at(-1);
    if (attempt && attempt.outcome !== "failed") Object.assign(attempt, { outcome, detail });
    const entry = this.entry(request, change.state);
    change.audit({ ...entry, kind: "outcome", outcome: uncertain ? "unknown" : outcome, text: detail });
  }

  private entry(
    { subject: { service }, action }: GateRequest,
    state: State,
  ): Omit<AuditRecord, "kind" | "text"> {
    return {
      loop: this.setting.loop,
      service: service.name,
      incident: recordOf(state, service.name).incident?.id,
      action: actionName(action),
      container: action.container?.name,
    };
  }
}
