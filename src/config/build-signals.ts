import type { Service } from "../model/policy.ts";
import type { Signal, Source } from "../model/signal.ts";
import { MINUTE, SECOND } from "../model/time.ts";
import type { ServiceInput } from "./schema/service.ts";
import type { SourceInput } from "./schema/signals.ts";

const USUAL_FOR_MS = 15 * MINUTE;

export function buildWatches({ memory, signals = {} }: ServiceInput): Pick<Service, "memory" | "signals"> {
  return {
    memory: memory && {
      above: memory.above ?? { share: 0.9 },
      forMs: memory.for ?? USUAL_FOR_MS,
      try: memory.try ?? [],
    },
    signals: Object.entries(signals).map(
      ([name, { value, above, below, backlog = {}, progress = {}, ...watch }]): Signal => {
        const common = { name, forMs: watch.for ?? USUAL_FOR_MS, try: watch.try ?? [] };
        return value
          ? { ...common, kind: "bound", value: buildSource(value), above, below }
          : { ...common, kind: "queue", backlog: buildSource(backlog), progress: buildSource(progress) };
      },
    ),
  };
}

/** The requests that the signals make, for the secrets in them. */
export function requestsOf({ signals }: Service): Extract<Source, { url: string }>[] {
  return signals
    .flatMap((each) => (each.kind === "bound" ? [each.value] : [each.backlog, each.progress]))
    .filter((source) => "url" in source);
}

function buildSource({
  url,
  exec = [],
  json,
  metric,
  headers = {},
  address,
  timeout = 5 * SECOND,
}: SourceInput): Source {
  return { json, metric, timeoutMs: timeout, ...(url ? { url, headers, address } : { exec }) };
}
