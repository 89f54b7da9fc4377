import type { AuditEntry, AuditRecord } from "../model/audit.ts";
import { type Change, emptyState, type State, type StateStore } from "../model/state.ts";
import { type Clock, HOUR } from "../model/time.ts";
import { AuditLog } from "./audit.ts";
import { readAudit } from "./audit-read.ts";
import { verifyAudit } from "./audit-verify.ts";
import type { StateDirectory } from "./directory.ts";
import { sealOf } from "./sealed.ts";
import { formatState, parseState, STATE_FILE } from "./state-file.ts";

export type Rebuild = (entries: Iterable<AuditEntry>, nowMs: number) => State;

interface Loaded {
  text: string | undefined;
  state: State;
  corrupt: boolean;
}

/** The state file and the audit log, changed together under the directory's guard. */
export class FileStateStore implements StateStore {
  private readonly log: AuditLog;
  private loaded?: Loaded;

  constructor(
    private readonly directory: StateDirectory,
    private readonly clock: Pick<Clock, "nowMs">,
    private readonly rebuild: Rebuild,
  ) {
    this.log = new AuditLog(directory);
  }

  /** Every service asks many times in a pass, so the checksum alone says whether the file is still the same. */
  read(): State {
    const { loaded, directory } = this;
    const isSame = loaded?.text && !loaded.corrupt && directory.startsWith(STATE_FILE, sealOf(loaded.text));
    return (isSame ? loaded : this.load()).state;
  }

  change<T>(edit: (change: Change) => T): T {
    return this.directory.guarded(() => {
      const { state, text: before, corrupt } = this.load();
      this.loaded = undefined;
      const records: AuditRecord[] = [];
      const nowMs = this.clock.nowMs();
      if (corrupt) state.damage.push(`The damaged file is kept as ${this.directory.setAside(STATE_FILE)}.`);
      const result = edit({ state, nowMs, audit: (record) => records.push(record) });
      const text = formatState(state);
      // The state goes first: a death between the two writes then leaves a budget spent, never an action unpaid.
      if (text !== before) this.directory.write(STATE_FILE, text);
      if (records.length > 0) this.log.append(records, nowMs);
      this.loaded = { text, state, corrupt: false };
      return result;
    });
  }

  private load(): Loaded {
    const text = this.directory.read(STATE_FILE);
    if (this.loaded && text !== undefined && this.loaded.text === text) return this.loaded;
    const state = text === undefined ? undefined : parseState(text, this.directory.path(STATE_FILE));
    this.loaded = {
      text,
      state: state ?? this.recover(text !== undefined),
      corrupt: text !== undefined && !state,
    };
    return this.loaded;
  }

  private recover(corrupt: boolean): State {
    const verdict = verifyAudit(this.directory);
    if (!corrupt && verdict.ok && verdict.entries === 0) return emptyState();
    const nowMs = this.clock.nowMs();
    const state = this.rebuild(readAudit(this.directory), nowMs);
    state.damage.push(
      `${this.directory.path(STATE_FILE)} was ${corrupt ? "corrupt" : "missing"}.`,
      "Budgets, open incidents and pauses were rebuilt from the audit log; undelivered messages are lost.",
    );
    if (!verdict.ok || verdict.entries === 0) {
      state.budgetsLost = { untilMs: nowMs + HOUR, except: [] };
      state.damage.push(
        "The audit log is damaged too, so every budget counts as spent for an hour, or until `heal reset SERVICE`.",
      );
    }
    return state;
  }
}

/** Keeps its changes to itself, for a dry run. */
export class MemoryStateStore implements StateStore {
  constructor(
    private readonly state: State,
    private readonly clock: Pick<Clock, "nowMs">,
  ) {}

  read(): State {
    return this.state;
  }

  change<T>(edit: (change: Change) => T): T {
    return edit({ state: this.state, nowMs: this.clock.nowMs(), audit: () => undefined });
  }
}
