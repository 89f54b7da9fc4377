import type { Indexed } from "./indexer.ts";
import type { Query } from "./query.ts";
import { bestFirst, type Scored } from "./ranking.ts";

// BM25's usual constants.
const K1 = 1.2;
const B = 0.75;
/** What a word counts that only begins with the term, as ECONNREFUSED does with ECONN. */
const PREFIX_WEIGHT = 0.25;
const SHORTEST_PREFIX = 4;
const RELATED_WEIGHT = 0.6;
/** What a term in the title adds, in units of its rarity. */
const TITLE_WEIGHT = 1;
const PHRASE_WEIGHT = 0.5;
/** A section is scored half by its own words and half by its whole runbook's. */
const DOCUMENT_SHARE = 0.5;
/** For each better section of the same runbook, so that one runbook does not fill the list. */
const REPEAT_WEIGHT = 0.5;

/** Something to score: an entry, or all the entries of one runbook. */
interface Unit {
  length: number;
  score: number;
}

interface Section extends Unit {
  entry: Indexed;
  document: Unit;
}

interface Match {
  frequency: number;
  inTitle: boolean;
}

type Matches = Map<Section, Match>;

/** BM25 over terms, related words and phrases, for each entry and for the runbook that it is part of. */
export function rankByKeyword(entries: Indexed[], { terms, related, phrases }: Query): Scored[] {
  const documents = new Map<unknown, Unit>();
  const sections = entries.map((entry): Section => {
    const key = documentOf(entry);
    const document = documents.get(key) ?? { length: 0, score: 0 };
    documents.set(key, document);
    document.length += entry.termCount;
    return { entry, document, length: entry.termCount, score: 0 };
  });
  const totalLength = sections.reduce((sum, { length }) => sum + length, 0);
  const scoresOf = (matches: Matches): [Unit, number][] => [
    ...bm25(matches, sections.length, totalLength),
    ...bm25(byDocument(matches), documents.size, totalLength),
  ];

  for (const term of terms) {
    // A text gets the best of a term and its related words, however many of them it has.
    const best = new Map(scoresOf(termMatches(sections, term, term.length >= SHORTEST_PREFIX)));
    for (const other of related.get(term) ?? [])
      for (const [unit, score] of scoresOf(termMatches(sections, other, false)))
        best.set(unit, Math.max(best.get(unit) ?? 0, RELATED_WEIGHT * score));
    for (const [unit, score] of best) unit.score += score;
  }
  const matching = sections.filter(({ score }) => score > 0);
  for (const phrase of phrases)
    for (const [unit, score] of scoresOf(phraseMatches(matching, phrase, terms)))
      unit.score += PHRASE_WEIGHT * score;

  const scored = matching.map(({ entry, score, document }) => ({
    entry,
    score: (1 - DOCUMENT_SHARE) * score + DOCUMENT_SHARE * document.score,
  }));
  return withRepeatsLowered(bestFirst(scored));
}

function documentOf(entry: Indexed): unknown {
  return entry.kind === "runbook" ? entry.id.slice(0, entry.id.lastIndexOf("#")) : entry;
}

function bm25(matches: Map<Unit, Match>, count: number, totalLength: number): [Unit, number][] {
  const rarity = Math.log(1 + (count - matches.size + 0.5) / (matches.size + 0.5));
  return [...matches].map(([unit, { frequency, inTitle }]) => {
    const damping = K1 * (1 - B + (B * unit.length * count) / totalLength);
    return [unit, rarity * ((frequency * (K1 + 1)) / (frequency + damping) + (inTitle ? TITLE_WEIGHT : 0))];
  });
}

function byDocument(matches: Matches): Map<Unit, Match> {
  const sums = new Map<Unit, Match>();
  for (const [{ document }, { frequency, inTitle }] of matches) {
    const sum = sums.get(document);
    sums.set(document, { frequency: frequency + (sum?.frequency ?? 0), inTitle: inTitle || !!sum?.inTitle });
  }
  return sums;
}

function termMatches(sections: Section[], term: string, asPrefix: boolean): Matches {
  const whole = ` ${term} `;
  const needle = asPrefix ? ` ${term}` : whole;
  const matches: Matches = new Map();
  for (const section of sections) {
    const { terms, titleEnd } = section.entry;
    if (!terms.includes(needle)) continue;
    const first = terms.indexOf(whole);
    let frequency = 0;
    for (let at = first; at >= 0; at = terms.indexOf(whole, at + 1)) frequency++;
    matches.set(section, { frequency: frequency || PREFIX_WEIGHT, inTitle: first >= 0 && first < titleEnd });
  }
  return matches;
}

/** Two telling terms may stand in either order and a word apart: "open files" is in "the files that were opened". */
function phraseMatches(sections: Section[], [first, second]: [string, string], telling: string[]): Matches {
  const isLoose = telling.includes(first) && telling.includes(second);
  // Terms have only letters and digits, so they need no escaping.
  const near = (one: string, other: string): string => ` ${one} (?:[^ ]+ ){0,2}${other} `;
  const pattern = new RegExp(
    isLoose ? `${near(first, second)}|${near(second, first)}` : ` ${first} ${second} `,
  );
  const found = sections.filter(({ entry }) => pattern.test(entry.terms));
  return new Map(found.map((section) => [section, { frequency: 1, inTitle: false }]));
}

function withRepeatsLowered(ranking: Scored[]): Scored[] {
  const weights = new Map<unknown, number>();
  const lowered = ranking.map(({ entry, score }) => {
    const weight = weights.get(documentOf(entry)) ?? 1;
    weights.set(documentOf(entry), Math.max(REPEAT_WEIGHT ** 2, weight * REPEAT_WEIGHT));
    return { entry, score: weight * score };
  });
  return bestFirst(lowered);
}
