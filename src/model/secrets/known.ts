import type { Secret } from "../policy.ts";
import type { Span } from "./shapes.ts";
import { spellingsOf } from "./spellings.ts";
import { isEverydayWord, isWordLike, LONG_SECRET, SHORTEST_SECRET } from "./words.ts";

export type Finding = Span & { mask: string };

const LETTER = /[A-Za-z]/;
const DIGIT = /\d/;

/** Known values in all their spellings, indexed by how they start, so that their number does not slow a search. */
export class KnownSecrets {
  private readonly values = new Set<string>();
  private readonly byStart = new Map<number, Secret[]>();
  /** Most runs never scrub a line, so spellings are worked out on first use. */
  private readonly waiting: Secret[] = [];

  constructor(secrets: Secret[] = []) {
    for (const secret of secrets) this.add(secret);
  }

  get size(): number {
    return this.values.size;
  }

  add(secret: Secret): void {
    if (this.values.has(secret.value) || isEverydayWord(secret.value)) return;
    this.values.add(secret.value);
    this.waiting.push(secret);
  }

  find(text: string): Finding[] {
    this.index();
    const found: Finding[] = [];
    if (this.byStart.size === 0) return found;
    for (let start = 0; start + SHORTEST_SECRET <= text.length; start++) {
      for (const { value, mask } of this.byStart.get(startOf(text, start)) ?? []) {
        const end = start + value.length;
        if (
          end > (found.at(-1)?.end ?? 0) &&
          text.startsWith(value, start) &&
          standsAlone(value, text, start)
        )
          found.push({ start, end, mask });
      }
    }
    return found;
  }

  private index(): void {
    for (const { value, mask } of this.waiting.splice(0)) {
      for (const spelling of spellingsOf(value)) {
        const key = startOf(spelling, 0);
        const alike = this.byStart.get(key) ?? [];
        alike.push({ value: spelling, mask });
        this.byStart.set(key, alike);
      }
    }
  }
}

function startOf(text: string, at: number): number {
  let key = 0;
  for (let next = at; next < at + SHORTEST_SECRET; next++) key = (key << 7) | (text.charCodeAt(next) & 0x7f);
  return key;
}

/** A short word or number is a secret only as a whole: `shop` leaves `workshop` alone, and `1234` leaves `512345`. */
function standsAlone(value: string, text: string, start: number): boolean {
  if (value.length >= LONG_SECRET) return true;
  const kind = isWordLike(value) ? LETTER : /^\d+$/.test(value) ? DIGIT : undefined;
  return !kind?.test(text.charAt(start - 1) + text.charAt(start + value.length));
}
