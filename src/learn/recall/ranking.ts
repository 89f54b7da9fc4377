import { oneLine } from "../../model/text.ts";
import type { Indexed } from "./indexer.ts";
import { termsOf } from "./terms.ts";

/** Small, so that the best of one ranking is not buried under the middle of both. */
const FUSION_OFFSET = 2;
/** A lower rank adds next to nothing. */
const FUSION_DEPTH = 500;
const SNIPPET_CHARS = 200;
const SNIPPET_LEAD = 40;

export interface Scored {
  entry: Indexed;
  score: number;
}

/** Reciprocal rank fusion, which needs no common scale for the scores. */
export function fuse(rankings: Scored[][], count: number): Scored[] {
  const scores = new Map<Indexed, number>();
  for (const ranking of rankings) {
    let rank = 0;
    for (const [place, { entry, score }] of ranking.slice(0, Math.max(count, FUSION_DEPTH)).entries()) {
      // Equals share a rank: their order says nothing.
      if (score !== ranking[place - 1]?.score) rank = place + 1;
      scores.set(entry, (scores.get(entry) ?? 0) + 1 / (FUSION_OFFSET + rank));
    }
  }
  return bestFirst([...scores].map(([entry, score]) => ({ entry, score })));
}

/** Those that match at all. Among equals, the newest comes first. */
export function bestFirst(scored: Scored[]): Scored[] {
  const newerFirst = (a = "", b = ""): number => Number(a < b) - Number(a > b);
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || newerFirst(a.entry.at, b.entry.at));
}

/** The stretch of the text that shows the most of the terms. */
export function snippetOf(text: string, terms: string[]): string {
  const line = oneLine(text, 20_000);
  if (line.length <= SNIPPET_CHARS) return line;
  const marks = [...line.matchAll(/\S{1,40}/gu)].flatMap(({ 0: word, index }) => {
    const own = termsOf(word);
    return terms.filter((term) => own.includes(term)).map((term) => ({ term, index }));
  });
  let best = { index: 0, shown: 0 };
  for (const { index } of marks.slice(0, 200)) {
    const near = marks.filter((mark) => mark.index >= index && mark.index < index + SNIPPET_CHARS / 2);
    const shown = new Set(near.map(({ term }) => term)).size;
    if (shown > best.shown) best = { index, shown };
  }
  if (best.index <= SNIPPET_LEAD) return oneLine(line, SNIPPET_CHARS);
  const lead = line.slice(best.index - SNIPPET_LEAD, best.index).replace(/^\S*\s?/, "");
  return oneLine(`…${lead}${line.slice(best.index)}`, SNIPPET_CHARS);
}
