import * as z from "zod/mini";
import { apiKey, duration, folder, optional, required, text } from "./fields.ts";
import { url } from "./http.ts";

const embeddings = z.strictObject({
  url: required(url, "An OpenAI-compatible API, such as http://127.0.0.1:11434/v1."),
  model: required(text, "The embedding model's name."),
  api_key: optional(apiKey, "Sent as a bearer token."),
  timeout: optional(duration(100), "How long one search may wait for vectors. Default: 15s."),
});

export const recall = z.strictObject({
  runbooks: optional(
    folder("runbooks"),
    "A folder of Markdown files. A relative path starts at this file's directory.",
  ),
  embeddings: optional(embeddings, "A model that lets a search match by meaning as well as by keyword."),
});

export type RecallInput = z.output<typeof recall>;
