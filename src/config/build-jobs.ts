import type { JobPolicy } from "../model/job.ts";
import { SECOND } from "../model/time.ts";
import type { JobsInput } from "./schema/jobs.ts";

export function buildJobs(input: JobsInput): JobPolicy {
  const opinion = input.second_opinion;
  return {
    strayAfterMs: input.stray_after,
    ignore: input.ignore,
    secondOpinion: opinion && {
      url: opinion.url,
      model: opinion.model,
      apiKey: opinion.api_key,
      timeoutMs: opinion.timeout ?? 20 * SECOND,
      callsPerHour: opinion.calls_per_hour ?? 4,
      pricePerMillionTokens: opinion.price_per_million_tokens ?? 0,
      maxCostPerRun: opinion.max_cost_per_run ?? 0.05,
      maxCostPerHour: opinion.max_cost_per_hour ?? 0.1,
    },
  };
}
