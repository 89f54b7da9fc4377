import { stripVTControlCharacters } from "node:util";
import { fingerprint } from "../../model/fingerprint.ts";
import type { Passage } from "../../model/recall.ts";
import type { Scrub } from "../../model/secrets.ts";
import { termsOf } from "./terms.ts";

/** About what the smallest embedding models take. */
const EMBEDDED_CHARS = 1600;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[\s\S]{0,20000}?-----END [A-Z ]{1,50}-----/g;

export interface Indexed extends Passage {
  /** Names its title and text, and so its vector. */
  digest: string;
  /** Each with a space on both sides, so that a search is a scan and nothing has to be built at start. */
  terms: string;
  termCount: number;
  /** Where the terms of its title end in `terms`. */
  titleEnd: number;
}

/** Safe to store, send and print. Line breaks stay. */
export function cleaned(text: string, scrub: Scrub): string {
  // Controls go first: one inside a secret would hide it from the scrubber.
  const plain = stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\p{Bidi_Control}\p{Cs}]/gu, "");
  return scrub(plain.replace(PRIVATE_KEY, (key) => `[secret]${key.replace(/[^\n]/g, "")}`));
}

export function cutForEmbedding(text: string): string {
  return text.slice(0, EMBEDDED_CHARS).replace(/\p{Cs}$/u, "");
}

export function wordingOf({ title, text }: Passage): string {
  return `${title}\n${text}`;
}

/** Turns passages into entries of the index, and keeps account of one refresh. */
export class Indexer {
  /** The ids of what had to be indexed. */
  readonly fresh = new Set<string>();
  readonly warnings: string[] = [];
  /** Whether the stored index is out of date. */
  changed = false;

  constructor(private readonly scrub: Scrub) {}

  clean(text: string): string {
    return cleaned(text, this.scrub);
  }

  /** Takes the terms from `earlier` wherever the wording is the same. */
  index(passages: Passage[], earlier: Indexed[] = []): Indexed[] {
    const known = new Map(earlier.map((entry) => [entry.digest, entry]));
    return passages.map((raw) => {
      const passage = this.cleanFields(raw);
      const digest = fingerprint(wordingOf(passage), 16);
      const same = known.get(digest);
      if (same)
        return { ...passage, digest, terms: same.terms, termCount: same.termCount, titleEnd: same.titleEnd };
      this.fresh.add(passage.id);
      this.changed = true;
      const title = termsOf(passage.title);
      const terms = [...title, ...termsOf(passage.text)];
      return {
        ...passage,
        digest,
        terms: ` ${terms.join(" ")} `,
        termCount: terms.length,
        titleEnd: title.join(" ").length,
      };
    });
  }

  private cleanFields(passage: Passage): Passage {
    const fields = Object.entries(passage).flatMap(([key, value]) =>
      typeof value === "string" ? [[key, key === "kind" ? value : this.clean(value)]] : [],
    );
    return Object.fromEntries(fields);
  }
}
