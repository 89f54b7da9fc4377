import { oneLine } from "../../model/text.ts";

const CUT = "…";

/**
 * As much of the text as `fits` allows: its start, and its last line, which carries the audit head.
 * `fits` measures the text as it will be sent, so an escape is never split.
 */
export function cutToFit(original: string, fits: (text: string) => boolean): string {
  // Half a surrogate pair is not valid UTF-8, and some services refuse the whole message for it.
  const text = original.replace(/\p{Cs}/gu, "\ufffd");
  if (fits(text)) return text;
  const lastLine = /\n[^\n]*$/.exec(text)?.[0] ?? "";
  // A last line may take half the room at most: the start says what is wrong.
  const ending = fits(CUT + lastLine + lastLine) ? CUT + lastLine : CUT;
  let [fitting, tooLong] = [0, text.length];
  while (tooLong - fitting > 1) {
    const middle = Math.floor((fitting + tooLong) / 2);
    if (fits(text.slice(0, middle) + ending)) fitting = middle;
    else tooLong = middle;
  }
  const characterStart = new Intl.Segmenter().segment(text).containing(fitting)?.index;
  return text.slice(0, characterStart) + ending;
}

/** In UTF-16 units, which no service's count of characters exceeds. */
export function cutToLength(text: string, most: number): string {
  return cutToFit(text, ({ length }) => length <= most);
}

/** The first line, safe for a header or a title. */
export function headline(text: string, most: number): string {
  const [first = ""] = text.split("\n", 1);
  return cutToLength(oneLine(first, first.length), most);
}
