import { type Dirent, readdirSync, readFileSync, statSync } from "node:fs";
import { messageOf, systemCode } from "../../model/error.ts";
import type { Passage } from "../../model/recall.ts";
import { listed, oneLine } from "../../model/text.ts";
import type { Indexed, Indexer } from "./indexer.ts";
import { sectionsOf } from "./markdown.ts";

const RUNBOOK = /\.(md|markdown|txt)$/i;
const FILE_BYTES = 1024 * 1024;
const ALL_BYTES = 32 * 1024 * 1024;
const MOST_FILES = 20_000;

export interface IndexedRunbook {
  path: string;
  stamp: string;
  entries: Indexed[];
}

type LeaveOut = (name: string, why: string) => void;

export function indexRunbooks(
  folder: string | undefined,
  earlier: IndexedRunbook[],
  indexer: Indexer,
): IndexedRunbook[] {
  const known = new Map(earlier.map((runbook) => [runbook.path, runbook]));
  const leftOut = new Map<string, string[]>();
  const leaveOut: LeaveOut = (name, why) => {
    if (!leftOut.get(why)?.push(name)) leftOut.set(why, [name]);
  };
  const runbooks: IndexedRunbook[] = [];
  let bytes = 0;
  for (const name of folder ? runbooksIn(folder, "", leaveOut) : []) {
    const path = `${folder}/${name}`;
    try {
      const { ino, size, mtimeMs, ctimeMs, mtime } = statSync(path);
      if (size > FILE_BYTES) {
        leaveOut(name, "a file may have 1 MiB. Split it.");
        continue;
      }
      bytes += size;
      if (bytes > ALL_BYTES || runbooks.length >= MOST_FILES) {
        leaveOut(`${name} and all after it`, "the limit is 20,000 files and 32 MiB. Name a smaller folder.");
        break;
      }
      // The change time also shows an edit that kept the size and put the old date back.
      const stamp = `${name} ${ino} ${size} ${mtimeMs} ${ctimeMs}`;
      const before = known.get(path);
      if (before?.stamp === stamp) runbooks.push(before);
      else {
        const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
        // Scrubbed whole, since a split could cut a secret in two.
        const passages = passagesOf(indexer.clean(text), name, path, mtime);
        runbooks.push({ path, stamp, entries: indexer.index(passages, before?.entries) });
        indexer.changed = true;
      }
    } catch (error) {
      const isEncoding = systemCode(error) === "ERR_ENCODING_INVALID_ENCODED_DATA";
      leaveOut(
        name,
        isEncoding ? "the text is not UTF-8. Save it as UTF-8." : `${messageOf(error)}. Let heal read it.`,
      );
    }
  }
  for (const [why, names] of leftOut) indexer.warnings.push(`Left out ${listed(names, 3)}: ${why}`);
  indexer.changed ||= runbooks.length !== earlier.length;
  return runbooks;
}

function* runbooksIn(folder: string, under: string, leaveOut: LeaveOut): Generator<string> {
  let found: Dirent[] = [];
  try {
    found = readdirSync(`${folder}/${under}`, { withFileTypes: true });
  } catch (error) {
    leaveOut(
      under || "the runbooks",
      `${messageOf(error)}. Check recall.runbooks, and that heal may read it.`,
    );
  }
  for (const entry of found.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    const name = under + entry.name;
    if (entry.isDirectory()) yield* runbooksIn(folder, `${name}/`, leaveOut);
    else if (!RUNBOOK.test(name)) continue;
    else if (entry.isFile()) yield name;
    // A link could have any file that heal can read sent to the embeddings endpoint.
    else leaveOut(name, "links and special files are not read. Put a copy in the folder.");
  }
}

function passagesOf(markdown: string, name: string, path: string, modified: Date): Passage[] {
  return sectionsOf(markdown).map(({ headings, line, text }, place) => ({
    kind: "runbook",
    id: `${name}#${place + 1}`,
    title: oneLine([name, ...headings].join(" > "), 400),
    text,
    source: `${path}:${line}`,
    at: modified.toISOString(),
  }));
}
