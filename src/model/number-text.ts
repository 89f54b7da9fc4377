import type { Reading, Source } from "./signal.ts";
import { oneLine } from "./text.ts";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const SAMPLE = /^([a-zA-Z_:][\w:]*)\s*(?:\{((?:[^"}]|"(?:[^"\\]|\\.)*")*)\})?(?:\s+|(?<=\})|$)(\S*)/;
const LABEL = /([a-zA-Z_]\w*)\s*=\s*"((?:[^"\\]|\\.)*)"/g;
const LONGEST_SAMPLE = 10_000;

/** The number that a source names in a text. Anything doubtful is a problem, never a zero. */
export function numberIn(text: string, { json, metric }: Pick<Source, "json" | "metric">): Reading {
  if (metric !== undefined) return metricIn(text, metric);
  if (json !== undefined) return jsonIn(text, json);
  return toReading(text.trim(), "the answer is not a number");
}

function toReading(value: unknown, problem: string): Reading {
  const number = typeof value === "string" && NUMBER.test(value) ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? { value: number } : { problem };
}

function jsonIn(text: string, path: string): Reading {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return { problem: "the answer is not JSON" };
  }
  const member = (of: unknown, key: string): unknown =>
    of && typeof of === "object" && Object.hasOwn(of, key) ? Reflect.get(of, key) : undefined;
  // A flat key may itself hold dots.
  const found =
    member(value, path) ??
    path
      .split(/[.[\]]+/)
      .filter(Boolean)
      .reduce(member, value);
  return toReading(found, `the answer has no number at ${oneLine(path)}`);
}

/** The sum of the samples that have this name and at least these labels. */
function metricIn(text: string, selector: string): Reading {
  const pairsOf = (labels = ""): string[] =>
    [...labels.matchAll(LABEL)].map(([, key, value]) => `${key}=${value}`);
  const [, wantedName = "", wantedLabels] = SAMPLE.exec(selector) ?? [];
  const wanted = pairsOf(wantedLabels);
  const notFinite = `${oneLine(selector)} is not a finite number`;
  let sum: number | undefined;
  for (const line of text.split("\n").map((each) => each.trim())) {
    if (!line.startsWith(wantedName) || line.length > LONGEST_SAMPLE) continue;
    const [, name, labels, value] = SAMPLE.exec(line) ?? [];
    if (name !== wantedName || !wanted.every((pair) => pairsOf(labels).includes(pair))) continue;
    const reading = toReading(value, notFinite);
    if ("problem" in reading) return reading;
    sum = (sum ?? 0) + reading.value;
  }
  return toReading(sum, sum === undefined ? `the answer has no metric ${oneLine(selector)}` : notFinite);
}
