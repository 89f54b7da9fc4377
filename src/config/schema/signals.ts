import * as z from "zod/mini";
import type { MemoryWatch } from "../../model/signal.ts";
import { command, duration, hinted, matching, name, optional, parsed, required, text } from "./fields.ts";
import { address, headers, url } from "./http.ts";

const UNITS: Record<string, number> = { k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 };

const amount = parsed<MemoryWatch["above"]>(
  (typed) => {
    const [, digits, unit = ""] = /^(\d+(?:\.\d+)?) ?(%|[kmgt])(?:(?<!%)i?b)?$/i.exec(typed) ?? [];
    const value = Number(digits);
    if (!(value > 0)) return undefined;
    if (unit === "%") return value <= 100 ? { share: value / 100 } : undefined;
    return { bytes: value * (UNITS[unit.toLowerCase()] ?? 1) };
  },
  "a percentage of the limit, or a size with its unit",
  "Write it like `90%` or `512MB`.",
);

const bound = hinted(z.number(), "a number", "Write it like `10` or `0.5`.");

const metric = matching(
  /^[a-zA-Z_:][\w:]*(\{\s*([a-zA-Z_]\w*\s*=\s*"([^"\\]|\\.)*"\s*,?\s*)*\})?$/,
  "a metric's name, with or without labels",
  "Write it like `jobs_done_total`, or in quotes like `'jobs_done_total{queue=\"mail\"}'`.",
);

const source = z.strictObject({
  url: optional(url, "Read it from this URL."),
  exec: optional(command("exec"), "Or from this command's output, in the container."),
  json: optional(text, "The path to the number in a JSON answer, such as pool.waiting."),
  metric: optional(metric, "The Prometheus metric. Samples that match are summed."),
  headers: optional(headers, "Request headers."),
  address: optional(address, "Connect here in place of a name lookup."),
  timeout: optional(duration(1), "The deadline of one reading. Default: 5s."),
});

const watch = {
  for: optional(duration(1), "How long it must last. Default: 15m."),
  try: optional(
    z.array(name),
    "The remedies for it, each of which `allow` must permit too. Default: tell a person.",
  ),
};

export const memory = z.strictObject({
  above: optional(amount, "A share of the container's limit, or a size. Default: 90%."),
  ...watch,
});

export const signal = z.strictObject({
  value: optional(source, "A number that must stay within `above` and `below`."),
  above: optional(bound, "It is a finding above this."),
  below: optional(bound, "It is a finding below this."),
  backlog: optional(source, "The length of a queue."),
  progress: optional(source, "A counter that must move while the backlog is not empty."),
  ...watch,
});

export const host = z.strictObject({
  allow: required(
    z.array(z.enum(["prune"])),
    "`prune` clears dangling images and build cache when the engine's disk fills.",
  ),
});

export type SignalInput = z.output<typeof signal>;
export type SourceInput = z.output<typeof source>;
