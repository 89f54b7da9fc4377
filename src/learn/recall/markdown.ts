/** With its title, a section still fits what is embedded. */
const SECTION_CHARS = 1400;
const HEADING = /^ {0,3}(#{1,6})[ \t]+(\S.*)$/;
const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/;

interface Section {
  /** Outermost first. */
  headings: string[];
  line: number;
  text: string;
}

/** Splits at headings outside code blocks, and again wherever a section is long. */
export function sectionsOf(markdown: string): Section[] {
  const lines = markdown.replace(/^\uFEFF/, "").split("\n");
  const frontMatterEnd = lines[0] === "---" ? lines.indexOf("---", 1) : -1;
  const sections: Section[] = [];
  let trail: string[] = [];
  let current: Section = { headings: [], line: 1, text: "" };
  let fence: string | undefined;
  const begin = (line: number, keepEmpty: boolean): void => {
    if (keepEmpty || current.text.trim()) sections.push({ ...current, text: current.text.trim() });
    current = { headings: trail.filter(Boolean), line, text: "" };
  };

  for (let place = 0; place < lines.length; place++) {
    const line = lines[place] ?? "";
    const mark = FENCE.exec(line)?.[1];
    const heading = fence || mark || place <= frontMatterEnd ? undefined : headingAt(line, lines[place + 1]);
    if (!fence) fence = mark;
    else if (mark?.startsWith(fence) && line.trim() === mark) fence = undefined;
    if (heading) {
      // An empty section lives on in the titles of those under it.
      const hasNoneUnder = trail.length >= heading.level;
      trail = trail.slice(0, heading.level - 1);
      trail[heading.level - 1] = heading.title;
      begin(place + 1, hasNoneUnder);
      if (heading.underlined) place++;
      continue;
    }
    for (const piece of piecesOf(line)) {
      if (current.text.length + piece.length > SECTION_CHARS) begin(place + 1, false);
      current.text += piece;
    }
    current.text += "\n";
  }
  begin(0, trail.length > 0);
  return sections;
}

function headingAt(line: string, next = ""): { level: number; title: string; underlined?: true } | undefined {
  if (line.length > SECTION_CHARS) return undefined;
  const [, hashes, title] = HEADING.exec(line) ?? [];
  if (hashes && title) return { level: hashes.length, title: title.trim().replace(/ #+$/, "") };
  if (!/^[^\s>|*+-]/.test(line) || !/^(={2,}|-{2,})\s*$/.test(next)) return undefined;
  return { level: next.startsWith("=") ? 1 : 2, title: line.trim(), underlined: true };
}

function piecesOf(line: string): string[] {
  return line.length <= SECTION_CHARS ? [line] : (line.match(/.{1,1000}(?:\s|$)|.{1,1000}/gsu) ?? []);
}
