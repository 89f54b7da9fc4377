import { nearest } from "../../config/nearest.ts";
import { readCatalogue, writeCatalogue } from "../../learn/catalogue.ts";
import { entriesOf } from "../../learn/promotion.ts";
import { Rulebook } from "../../learn/rulebook.ts";
import { HealError } from "../../model/error.ts";
import type { Policy } from "../../model/policy.ts";
import type { RuleEntry, RuleStanding } from "../../model/rule.ts";
import type { StateDirectory } from "../../store/directory.ts";
import { operator } from "../operator.ts";
import type { GlobalOptions } from "../options.ts";
import { findSetting, openStateStore, readState } from "../setting.ts";

/** What the `heal rules` commands work on. */
export class RuleDesk {
  readonly policy: Policy;
  readonly directory: StateDirectory;
  readonly rulebook: Rulebook;

  constructor(private readonly options: GlobalOptions) {
    const { policy, invalid, directory } = findSetting(options);
    if (invalid) throw invalid;
    this.policy = policy;
    this.directory = directory;
    this.rulebook = new Rulebook(policy, directory);
  }

  entries(): RuleEntry[] {
    const state = readState(this.directory);
    return entriesOf(
      readCatalogue(this.directory).candidates,
      this.rulebook.all(state),
      this.policy,
      state,
      Date.now(),
    );
  }

  entry(id: string): RuleEntry {
    const entries = this.entries();
    const found = entries.find((each) => each.id === id);
    if (found) return found;
    const ids = entries.map((each) => each.id);
    const guess = nearest(id, ids);
    const cure =
      ids.length > 0
        ? `${guess ? `Did you mean ${guess}? ` : ""}\`heal rules list\` shows them all.`
        : "There are none yet. `heal learn` finds them.";
    throw new HealError("usage", `There is no rule or candidate "${id}".`, cure);
  }

  /** Records a person's decision. `alongside` changes the rule's files under the same guard. */
  decide(
    id: string,
    what: string,
    update: (standing: RuleStanding) => RuleStanding,
    alongside?: () => void,
  ): void {
    const { directory, options } = this;
    if (options.dryRun) return;
    const store = openStateStore(directory, false);
    directory.guarded(() => {
      alongside?.();
      store.change(({ state, audit }) => {
        const standing = update(state.rules[id] ?? {});
        state.rules[id] = standing;
        audit({ kind: "rule", text: `${id} ${what}, by ${operator()}`, data: { id, standing } });
      });
      writeCatalogue(directory, { ...readCatalogue(directory), entries: this.entries() });
    });
  }
}
