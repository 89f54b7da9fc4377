import type { Candidate, RuleEntry } from "../model/rule.ts";
import type { StateDirectory } from "../store/directory.ts";
import { seal, unseal } from "../store/sealed.ts";

const FILE = "learning.json";

/** What the last `heal learn` found. It is derived from the audit log, so the next one makes a lost file anew. */
export interface Catalogue {
  candidates: Candidate[];
  patterns: string[];
  /** As they stood when last written, for readers that have no policy. */
  entries: RuleEntry[];
}

export function readCatalogue(directory: StateDirectory): Catalogue {
  return (
    unseal<Catalogue>("learning", directory.read(FILE) ?? "", directory.path(FILE)) ?? {
      candidates: [],
      patterns: [],
      entries: [],
    }
  );
}

export function writeCatalogue(directory: StateDirectory, catalogue: Catalogue): void {
  directory.write(FILE, seal("learning", catalogue));
}

export function readRuleEntries(directory: StateDirectory): RuleEntry[] {
  return readCatalogue(directory).entries;
}

export function awaitsReview({ state }: RuleEntry): boolean {
  return state === "ready" || state === "review" || state === "suspended" || state === "ignored";
}
