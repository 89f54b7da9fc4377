import * as z from "zod/mini";
import { SECOND } from "../../model/time.ts";
import { apiKey, count, duration, hinted, optional, required, text } from "./fields.ts";
import { url } from "./http.ts";

const amount = hinted(
  z.number().check(z.minimum(0)),
  "a number that is not negative",
  "Write it without a currency, like `0.05`.",
);

const secondOpinion = z.strictObject({
  url: required(url, "An OpenAI-compatible API, such as http://127.0.0.1:11434/v1."),
  model: required(text, "The model's name."),
  api_key: optional(apiKey, "Sent as a bearer token."),
  timeout: optional(duration(100), "How long an answer may take. Default: 20s."),
  calls_per_hour: optional(count(1, 1000), "Calls in a sliding hour. Default: 4."),
  price_per_million_tokens: optional(amount, "The higher of the input and output prices. Default: 0."),
  max_cost_per_run: optional(amount, "The most that one smart pass may cost. Default: 0.05."),
  max_cost_per_hour: optional(amount, "The most that a sliding hour may cost. Default: 0.1."),
});

export const jobs = z.strictObject({
  stray_after: optional(
    duration(SECOND),
    "When a script or one-off container that nobody registered is reported. Default: 1h.",
  ),
  ignore: optional(z.array(text), "No strays: parts of a command line, or of a container's name or image."),
  second_opinion: optional(secondOpinion, "A model whose view is added to the message about a stuck job."),
});

export type JobsInput = z.output<typeof jobs>;
