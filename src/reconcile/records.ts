import { keepAtHand } from "../incident/lessons.ts";
import { amend, closeIncident, incidentIn, type Update } from "../incident/life-cycle.ts";
import { FAILURES_TO_SUSPEND } from "../incident/rules.ts";
import {
  type Change,
  editRecord,
  recordOf,
  type ServiceRecord,
  type State,
  type StateStore,
} from "../model/state.ts";
import type { Clock } from "../model/time.ts";
import { WriteBatch } from "../store/batch.ts";
import type { Messenger } from "./ports.ts";
import { notice, publish } from "./troubles.ts";

/** These change at every look, and no decision of another run hangs on their latest value. */
const VOLATILE = new Set([
  "seenAtMs",
  "runningAtMs",
  "passedAtMs",
  "provenAtMs",
  "failedAtMs",
  "reason",
  "pulse",
  "last",
]);

/** The services' records as one run sees them. A look that found nothing new is saved with the next write. */
export class Records {
  private readonly unsaved = new Map<string, ServiceRecord>();
  private readonly batch: WriteBatch;

  constructor(
    private readonly stored: StateStore,
    clock: Clock,
  ) {
    this.batch = new WriteBatch(stored, clock);
  }

  get(name: string, state = this.stored.read()): ServiceRecord {
    const [stored, unsaved] = [recordOf(state, name), this.unsaved.get(name)];
    return unsaved && unsaved.version === stored.version ? unsaved : stored;
  }

  /** Keeps a record that differs from the stored one in nothing that has to be on disk at once. */
  note(name: string, record: ServiceRecord): void {
    this.unsaved.set(name, record);
  }

  /** One write under the host's lock, shared with whatever else comes at the same time. */
  readonly write = <T>(edit: (change: Change) => T): Promise<T> => this.batch.change(this.afterFlush(edit));

  /** The store, for code that writes a record itself. Its write would otherwise outdate an unsaved look. */
  readonly store: StateStore = {
    read: () => this.stored.read(),
    change: (edit) => this.stored.change(this.afterFlush(edit)),
  };

  flush(state: State): void {
    for (const [name, record] of this.unsaved)
      if (record.version === recordOf(state, name).version) state.services.set(name, record);
    this.unsaved.clear();
  }

  private afterFlush<T>(edit: (change: Change) => T): (change: Change) => T {
    return (change) => {
      this.flush(change.state);
      return edit(change);
    };
  }
}

export function isRoutine(before: ServiceRecord, { record, audit, messages }: Update): boolean {
  if (audit.length > 0 || messages.length > 0) return false;
  if (!before.last) return record.last?.state === "healthy";
  const lasting = (each: ServiceRecord): string =>
    JSON.stringify(each, (key, value) => (VOLATILE.has(key) ? undefined : value));
  return before.last.state === record.last?.state && lasting(before) === lasting(record);
}

/** Writes a service's record with the audit entries and messages that belong to it. */
export function saveUpdate(
  messenger: Pick<Messenger, "notifier">,
  change: Change,
  service: string,
  update: Update,
  loop?: string,
): void {
  const { record, lesson, ruleVerdict } = update;
  editRecord(change.state, service, record);
  if (lesson) keepAtHand(change.state, lesson);
  if (ruleVerdict) countRuleVerdict(messenger, change, ruleVerdict);
  publish(messenger, change, update, loop);
}

/** Closes an incident that no loop looks at any more. Nothing is learnt from it. */
export function closeUnwatched(
  messenger: Pick<Messenger, "notifier">,
  change: Change,
  service: string,
  key: string | undefined,
  text: string,
): void {
  const update = {
    service,
    key,
    nowMs: change.nowMs,
    record: recordOf(change.state, service),
    audit: [],
    messages: [],
  };
  if (incidentIn(update))
    saveUpdate(messenger, change, service, closeIncident(amend(update, { handled: true }), text));
}

function countRuleVerdict(
  messenger: Pick<Messenger, "notifier">,
  change: Change,
  { id, incident, cured }: NonNullable<Update["ruleVerdict"]>,
): void {
  const before = change.state.rules[id] ?? {};
  const standing = { ...before, failures: cured ? 0 : (before.failures ?? 0) + 1 };
  change.state.rules[id] = standing;
  change.audit({
    kind: "rule",
    incident,
    text: `${id} ${cured ? "cured" : "did not cure"} this incident`,
    data: { id, standing },
  });
  if (standing.failures !== FAILURES_TO_SUSPEND) return;
  notice(
    messenger,
    change,
    `The rule ${id} is suspended: it has failed ${FAILURES_TO_SUSPEND} times running.\nNext: heal rules show ${id}`,
  );
}
