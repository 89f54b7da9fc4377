import { resolve } from "node:path";
import type { RecallPolicy } from "../model/recall.ts";
import { SECOND } from "../model/time.ts";
import type { RecallInput } from "./schema/recall.ts";

/** `base` is the policy's directory. */
export function buildRecall({ runbooks, embeddings }: RecallInput, base: string): RecallPolicy {
  return {
    runbooks: runbooks && resolve(base, runbooks),
    embeddings: embeddings && {
      url: embeddings.url,
      model: embeddings.model,
      apiKey: embeddings.api_key,
      timeoutMs: embeddings.timeout ?? 15 * SECOND,
    },
  };
}
