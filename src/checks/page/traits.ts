import type { PageTraits } from "../../model/page.ts";
import type { Scrub } from "../../model/secrets.ts";
import { isAtHome } from "./address.ts";
import { linesOf, textOf } from "./content.ts";
import { signatureOf } from "./errors.ts";
import { fileFailureOf, filesOf, suppliedFiles } from "./files.ts";
import { fileKeys, lineMark, markOf, openKey, requestKey } from "./marks.ts";
import type { Exchange, Observation } from "./observation.ts";
import { failureOf, hasWorked, wantsSignIn } from "./requests.ts";
import { screensOf } from "./screens.ts";
import { viewOf } from "./view.ts";

/** Keeps a release's file small. */
const MOST_MARKS = 1000;
const PROMPT_MS = 500;

/** What is kept of a page, for later releases to be compared with. */
export function traitsOf(seen: Observation, scrub: Scrub): PageTraits {
  const { homes } = seen;
  const view = viewOf(seen);
  const data = seen.requests.filter(({ kind }) => kind === "data");
  const files = filesOf(seen);
  const brokenFiles = files.filter((file) => fileFailureOf(file, seen));
  const soundFiles = files.filter((file) => file.state === "done" && !brokenFiles.includes(file));
  const few = (marks: string[]): string[] => [...new Set(marks)].slice(0, MOST_MARKS);
  const keys = (some: Exchange[]): string[] => few(some.map((each) => requestKey(each, homes)));
  // A request that was answered at once and then made again is no long poll the first time.
  const prompt = keys(data.filter((each) => each.state === "done" && hasWorked(each) && each.ms < PROMPT_MS));
  const open = [...data, ...files].filter(
    (each) => each.state === "open" && !prompt.includes(openKey(each, homes)),
  );
  return {
    contentType: seen.contentType,
    closed: seen.closed === true,
    worked: keys([...data.filter(hasWorked), ...soundFiles]),
    failed: few([...keys(data.filter(failureOf)), ...brokenFiles.flatMap((file) => fileKeys(file, homes))]),
    open: few(open.map((each) => openKey(each, homes))),
    signIn: keys(data.filter(wantsSignIn)),
    hasBackend: data.some(
      (each) => (hasWorked(each) || each.state === "open") && !each.body && isAtHome(each.url, homes),
    ),
    suppliers: few(
      suppliedFiles(seen).flatMap(({ origin, pathname }) => [origin, origin + pathname].map(markOf)),
    ),
    errors: few(seen.errors.map(({ text }) => markOf(signatureOf(text, scrub)))),
    lines: few(view.body.map(({ text }) => lineMark(text))),
    size: textOf(linesOf(seen.shown)).length,
    screens: screensOf(view).map(({ found }) => lineMark(found)),
  };
}
