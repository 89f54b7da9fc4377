import type { Policy } from "../../model/policy.ts";
import type { Hit, Recollection } from "../../model/recall.ts";
import { scrubberOf } from "../../model/secrets.ts";
import { oneLine } from "../../model/text.ts";
import { MINUTE } from "../../model/time.ts";
import type { StateDirectory } from "../../store/directory.ts";
import { Cache } from "./cache.ts";
import { openCorpus } from "./corpus.ts";
import { cleaned } from "./indexer.ts";
import { rankByKeyword } from "./keywords.ts";
import { type Meaning, rankByMeaning } from "./meaning.ts";
import { queryOf } from "./query.ts";
import { fuse, type Scored, snippetOf } from "./ranking.ts";

/** Short, since the nightly run holds the host's lock. The next one goes on from there. */
const NIGHTLY_MS = MINUTE;

interface Search {
  text: string;
  count: number;
  dryRun?: boolean;
}

/** Without a policy, the secrets are unknown: nothing is then kept or sent. */
export async function recall(
  directory: StateDirectory,
  policy: Policy | undefined,
  { text, count, dryRun }: Search,
): Promise<Recollection> {
  const cache = new Cache(directory, policy !== undefined && !dryRun);
  const { entries, indexed, unchanged, warnings } = openCorpus(directory, policy, cache);
  const scrub = scrubberOf(policy?.secrets ?? []);
  const sentence = (words: string): string => oneLine(cleaned(words, scrub), 600);
  const query = cleaned(text, scrub);
  const wanted = queryOf(query);
  const byKeyword = rankByKeyword(entries, wanted);

  const endpoint = policy?.recall?.embeddings;
  const { ranking, failure }: Meaning = endpoint
    ? await rankByMeaning(entries, query, endpoint, cache)
    : { failure: policy ? "the policy has no recall.embeddings" : "the policy is invalid" };
  return {
    mode: ranking ? "hybrid" : "keyword",
    reason: failure && sentence(failure),
    hits: (ranking ? fuse([byKeyword, ranking], count) : byKeyword)
      .slice(0, count)
      .map((each) => hitOf(each, wanted.terms)),
    indexed,
    unchanged,
    warnings: [...warnings, ...(cache.trouble ? [cache.trouble] : [])].map(sentence),
  };
}

/** Brings the index and the vectors up to date. What fails here, the next search tries again and reports. */
export async function refreshIndex(
  directory: StateDirectory,
  policy: Policy,
): Promise<{ indexed: number; unchanged: number }> {
  const cache = new Cache(directory, true);
  const { entries, indexed, unchanged } = openCorpus(directory, policy, cache);
  const endpoint = policy.recall?.embeddings;
  if (endpoint && entries.length > 0) {
    const timeoutMs = Math.max(endpoint.timeoutMs, NIGHTLY_MS);
    await rankByMeaning(entries, "heal", { ...endpoint, timeoutMs }, cache);
  }
  return { indexed, unchanged };
}

function hitOf({ entry, score }: Scored, wanted: string[]): Hit {
  const { digest, terms, termCount, titleEnd, ...passage } = entry;
  return { ...passage, score: Number(score.toPrecision(4)), snippet: snippetOf(passage.text, wanted) };
}
