import type { Candidate, RuleEntry } from "../model/rule.ts";
import type { StateDirectory } from "../store/directory.ts";
import { readSealed, seal } from "../store/sealed.ts";

export const CATALOGUE_FILE = "learning.json";

/** What the last `heal learn` found. It is derived from the audit log, so the next one makes a lost file anew. */
interface Catalogue {
  candidates: Candidate[];
  patterns: string[];
  /** As they stood when last written, for readers that have no policy. */
  entries: RuleEntry[];
}

export function readCatalogue(directory: StateDirectory): Catalogue {
  return (
    readSealed<Catalogue>(directory, CATALOGUE_FILE, "learning") ?? {
      candidates: [],
      patterns: [],
      entries: [],
    }
  );
}

export function writeCatalogue(directory: StateDirectory, catalogue: Catalogue): void {
  directory.write(CATALOGUE_FILE, seal("learning", catalogue));
}

export function readRuleEntries(directory: StateDirectory): RuleEntry[] {
  return readCatalogue(directory).entries;
}

export function awaitsReview({ state }: RuleEntry): boolean {
  return state === "ready" || state === "review" || state === "suspended" || state === "ignored";
}
