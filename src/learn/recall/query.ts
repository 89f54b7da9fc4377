import { getSystemErrorMap } from "node:util";
import { termsOf } from "./terms.ts";
import { COMMON_WORDS, RELATED_WORDS } from "./vocabulary.ts";

const MOST_TERMS = 64;
const COMMON = new Set(termsOf(COMMON_WORDS));
const RELATED = RELATED_WORDS.split("\n").map(termsOf);
/** A count, a line number or a piece of an address. A status or a port is longer. */
const SMALL_NUMBER = /^\d{1,2}$/;

export interface Query {
  /** Without common words, unless the query has no others. */
  terms: string[];
  /** For a term, others that a text may have in its place. */
  related: Map<string, string[]>;
  /** Terms that follow each other. One of the two may be a common word, as in "no leader". */
  phrases: [string, string][];
}

export function queryOf(text: string): Query {
  const all = termsOf(withErrorsSpeltOut(text));
  const isTelling = (term: string): boolean => !COMMON.has(term) && !SMALL_NUMBER.test(term);
  const telling = all.filter(isTelling);
  const terms = [...new Set(telling.length > 0 ? telling : all)].slice(0, MOST_TERMS);
  const relatedTo = (term: string): string[] =>
    RELATED.flatMap((group) => (group.includes(term) ? group : [])).filter((other) => !terms.includes(other));
  const pairs = [...neighbours(telling), ...neighbours(all)].filter(
    ([first, second]) => first !== second && (terms.includes(first) || terms.includes(second)),
  );
  return {
    terms,
    related: new Map(terms.map((term) => [term, relatedTo(term)])),
    phrases: [...new Map(pairs.map((pair) => [pair.join(), pair])).values()].slice(0, MOST_TERMS),
  };
}

function neighbours(terms: string[]): [string, string][] {
  return terms.slice(1).map((term, place) => [terms[place] ?? "", term]);
}

/** One program prints ENOSPC where another prints "no space left on device". */
function withErrorsSpeltOut(text: string): string {
  const lower = text.toLowerCase();
  const words = new Set(text.match(/\w+/g));
  const others = [...getSystemErrorMap().values()].flatMap(([code, message]) => {
    if (words.has(code)) return message;
    return message.includes(" ") && lower.includes(message) ? code : [];
  });
  return [text, ...others].join("\n");
}
