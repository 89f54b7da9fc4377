import { resolve } from "node:path";
import * as z from "zod/mini";
import type { RecallPolicy } from "../../model/recall.ts";
import { SECOND } from "../../model/time.ts";
import { duration, matching, optional, required, text } from "./fields.ts";
import { url } from "./http.ts";

const folder = matching(
  /^[^~\0][^\0]*$/,
  "a path that does not start with `~`",
  "Write it like `runbooks` or `${HOME}/runbooks`.",
);

const apiKey = matching(/^[!-~]{4,}$/, "a key without spaces", 'Write it like `"${EMBEDDINGS_KEY}"`.');

const embeddings = z.strictObject({
  url: required(url, "An OpenAI-compatible API, such as http://127.0.0.1:11434/v1."),
  model: required(text, "The embedding model's name."),
  api_key: optional(apiKey, "Sent as a bearer token."),
  timeout: optional(duration(100), "How long one search may wait for vectors. Default: 15s."),
});

export const recall = z.strictObject({
  runbooks: optional(folder, "A folder of Markdown files. A relative path starts at this file's directory."),
  embeddings: optional(embeddings, "A model that lets a search match by meaning as well as by keyword."),
});

/** `base` is the policy's directory. */
export function buildRecall({ runbooks, embeddings }: z.output<typeof recall>, base: string): RecallPolicy {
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
