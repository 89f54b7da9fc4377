import { messageOf, systemCode } from "../../model/error.ts";
import type { Embeddings } from "../../model/recall.ts";
import type { Cache } from "./cache.ts";
import type { Embed } from "./embedder.ts";
import { cutForEmbedding, type Indexed, wordingOf } from "./indexer.ts";
import { bestFirst, type Scored } from "./ranking.ts";
import { closeness, Vectors } from "./vectors.ts";

/** The most that some servers take in one call. */
const BATCH = 32;

export type Meaning = { ranking: Scored[]; failure?: undefined } | { ranking?: undefined; failure: string };

/** Ranks all the entries or none: a ranking of some would quietly hide the rest. `query` must be scrubbed. */
export async function rankByMeaning(
  entries: Indexed[],
  query: string,
  endpoint: Embeddings,
  cache: Cache,
): Promise<Meaning> {
  // Loaded on use: a search by keyword has no need of an HTTP client.
  const { withEmbedder } = await import("./embedder.ts");
  let vectors: Vectors | undefined;
  try {
    return await withEmbedder(endpoint, async (embed) => {
      // Asked afresh and first: it shows that the endpoint works, and how long its vectors are now.
      const [wanted = new Int8Array()] = await embed([cutForEmbedding(query)]);
      const known = new Vectors(cache, endpoint.model, wanted.length);
      vectors = known;
      await embedMissing(entries, known, embed).finally(() => known.save());
      known.tidy(new Set(entries.map(({ digest }) => digest)));
      const scored = entries.map((entry) => ({
        entry,
        score: closeness(wanted, known.get(entry.digest) ?? new Int8Array()),
      }));
      return { ranking: bestFirst(scored) };
    });
  } catch (error) {
    const cause = messageOf(error) || (systemCode(error) ?? "the call failed");
    const done = entries.filter(({ digest }) => vectors?.get(digest)).length;
    const progress =
      done > 0
        ? `, with ${done} of ${entries.length} texts embedded. Search again to go on, or check`
        : ". Check";
    return { failure: `embedding failed: ${cause}${progress} recall.embeddings` };
  }
}

async function embedMissing(entries: Indexed[], vectors: Vectors, embed: Embed): Promise<void> {
  const lacking = entries.filter(({ digest }) => !vectors.get(digest));
  const distinct = [...new Map(lacking.map((entry) => [entry.digest, entry])).values()];
  for (let start = 0; start < distinct.length; start += BATCH) {
    const batch = distinct.slice(start, start + BATCH);
    const made = await embed(batch.map((entry) => cutForEmbedding(wordingOf(entry))));
    for (const [place, { digest }] of batch.entries()) vectors.add(digest, made[place] as Int8Array);
  }
}
