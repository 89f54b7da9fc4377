import { messageOf } from "../../model/error.ts";
import { fingerprint } from "../../model/fingerprint.ts";
import type { Policy } from "../../model/policy.ts";
import type { Passage } from "../../model/recall.ts";
import type { RuleEntry } from "../../model/rule.ts";
import { scrubberOf } from "../../model/secrets.ts";
import type { StateDirectory } from "../../store/directory.ts";
import { readRuleEntries } from "../catalogue.ts";
import { type IndexedSegment, indexAudit, joinAudit } from "./audit-source.ts";
import type { Cache } from "./cache.ts";
import { type Indexed, Indexer } from "./indexer.ts";
import { type IndexedRunbook, indexRunbooks } from "./runbook-source.ts";

const INDEX = "index";

interface StoredIndex {
  /** Names the secrets that its texts were scrubbed of. */
  scrubbedOf: string;
  segments: IndexedSegment[];
  runbooks: IndexedRunbook[];
  rules: Indexed[];
}

interface Corpus {
  entries: Indexed[];
  indexed: number;
  unchanged: number;
  warnings: string[];
}

/** All that can be found, indexing only what has changed. Two at once each write a whole, sound index. */
export function openCorpus(directory: StateDirectory, policy: Policy | undefined, cache: Cache): Corpus {
  const secrets = policy?.secrets ?? [];
  const scrubbedOf = fingerprint(JSON.stringify(secrets));
  const stored: StoredIndex | undefined = JSON.parse(cache.read(INDEX)?.toString() ?? "null") ?? undefined;
  const earlier = !policy || stored?.scrubbedOf === scrubbedOf ? stored : undefined;

  const indexer = new Indexer(scrubberOf(secrets));
  const segments = indexAudit(directory, earlier?.segments ?? [], indexer);
  const runbooks = indexRunbooks(policy?.recall?.runbooks, earlier?.runbooks ?? [], indexer);
  const rules = indexRules(directory, earlier?.rules ?? [], indexer);
  if (indexer.changed || earlier !== stored) {
    const index: StoredIndex = { scrubbedOf, segments, runbooks, rules };
    cache.write(INDEX, Buffer.from(asciiJson(index)));
  }

  const entries = [...joinAudit(segments), ...rules, ...runbooks.flatMap((runbook) => runbook.entries)];
  const indexed = entries.filter(({ id }) => indexer.fresh.has(id)).length;
  return { entries, indexed, unchanged: entries.length - indexed, warnings: indexer.warnings };
}

/** One character beyond ASCII would make the whole file several times slower to decode. */
function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function indexRules(directory: StateDirectory, earlier: Indexed[], indexer: Indexer): Indexed[] {
  try {
    const rules = indexer.index(readRuleEntries(directory).map(passageOf), earlier);
    indexer.changed ||= rules.length !== earlier.length;
    return rules;
  } catch (error) {
    indexer.warnings.push(`Left out the rules: ${messageOf(error)} See: heal rules list`);
    return [];
  }
}

function passageOf({ id, when, summary, line, remark, notes, state, lastSeenAtMs }: RuleEntry): Passage {
  return {
    kind: "rule",
    id,
    title: `${when.service} (${id})`,
    text: [summary, line, remark, ...notes].filter(Boolean).join("\n"),
    source: `heal rules show ${id}`,
    at: lastSeenAtMs ? new Date(lastSeenAtMs).toISOString() : undefined,
    service: when.service,
    state,
  };
}
