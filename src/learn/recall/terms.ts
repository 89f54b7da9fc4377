const WORD = /[\p{L}\p{N}\p{M}]+(?:[-_./:][\p{L}\p{N}\p{M}]+)*/gu;
const JOINT = /[-_./:]/;
const HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
/** Scripts that put no spaces between words, or glue their particles on. */
const UNSPACED =
  /([\p{sc=Han}\p{sc=Hira}\p{sc=Kana}ー\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]+)/u;
const LONGEST_TERM = 64;

/** The words of a text as they are compared. An identifier counts both whole and by its parts. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const word of text.normalize("NFKC").match(WORD) ?? []) {
    if (/^[A-Za-z][a-z]*$/.test(word)) terms.push(stem(word.toLowerCase()));
    else {
      for (const [place, run] of word.split(UNSPACED).entries())
        for (const term of place % 2 === 1 ? pairsOf(run) : partsOf(run)) terms.push(term);
    }
  }
  return terms;
}

function partsOf(word: string): string[] {
  const parts = word
    .split(JOINT)
    .flatMap((part) => {
      const humps = part.split(HUMP);
      return humps.length > 1 && part !== word ? [...humps, part] : humps;
    })
    .filter(Boolean);
  const whole = parts.length > 1 ? [word.split(JOINT).join("")] : [];
  return [...parts, ...whole].map((part) => stem(fold(part))).filter(Boolean);
}

function pairsOf(run: string): string[] {
  const letters = [...run];
  const pairs = letters.slice(1).map((letter, place) => `${letters[place]}${letter}`);
  // One Han character can be a word.
  return [...pairs, ...letters.filter((letter) => letters.length === 1 || /\p{sc=Han}/u.test(letter))];
}

function fold(word: string): string {
  return word
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .replaceAll("ß", "ss");
}

/** Light on purpose: the forms of a word need only meet, and a full stemmer would maul identifiers. */
function stem(word: string): string {
  if (word.length <= 3) return word;
  if (word.length > LONGEST_TERM) return word.slice(0, LONGEST_TERM);
  if (/\d/.test(word)) return word.replace(/(?<=\d{3})s$/, "");
  return word
    .replace(/(?<=..)ie[sd]$/, "y")
    .replace(/(?<=[^su])s$/, "")
    .replace(/(?<=[aeiouy].*)(?<=...)(?:ing|(?<!e)ed)$/, "")
    .replace(/(?<=...)e$/, "")
    .replace(/(?<=....)(?:ion|ur|ly)$/, "")
    .replace(/(?<=.....)at$/, "")
    .replace(/(?<=..)([bgmnprt])\1$/, "$1")
    .replace(/(?<=...)[аеиоуыьэюя]+$/, "");
}
