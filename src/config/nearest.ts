import { distance } from "fastest-levenshtein";

/** The known name that `typed` is probably a slip for. */
export function nearest(typed: string, known: readonly string[]): string | undefined {
  const word = typed.slice(0, 64).toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const name of known) {
    const edits = distance(word, name.toLowerCase());
    if (edits < bestDistance && edits < Math.min(word.length, name.length))
      [best, bestDistance] = [name, edits];
  }
  return best;
}
