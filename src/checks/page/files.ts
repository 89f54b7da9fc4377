import { formatSpan } from "../../model/time.ts";
import { isAtHome, isWebUrl, nameOf } from "./address.ts";
import { CONTENT_HASH, fileKeys, markOf } from "./marks.ts";
import { type Exchange, isCode, isIgnored, type Observation, type Subject } from "./observation.ts";
import { failureOf, firstFew, hasWorked } from "./requests.ts";

/** A page with fewer, all from elsewhere, is more likely a static one with a widget. */
const FEWEST_OWN_SCRIPTS = 3;

export interface FileFindings {
  /** Its own scripts and stylesheets that failed, and did not in the known-good release. */
  faults: string[];
  /** Those that failed with no known-good release to compare. */
  doubts: string[];
  /** Those that are still loading. */
  awaited: string[];
  notes: string[];
  /** A file from elsewhere that the page waits for, and that a rollback would not bring back. */
  absent?: { url: string; isOwn: boolean };
  /** The failed requests that are no fault of the page. */
  away: Exchange[];
}

/** The scripts and stylesheets that the page needs from other origins. Some bundlers mark all of theirs `async`. */
export function suppliedFiles({ needed, written = [], homes }: Observation): URL[] {
  return [...new Set([...needed, ...written])]
    .filter((url) => isWebUrl(url) && !isAtHome(url, homes))
    .map((url) => new URL(url))
    .filter(({ href, pathname }) => needed.includes(href) || CONTENT_HASH.test(pathname));
}

/**
 * Tells the application's code from other parties'. A CDN is the application's if a file that the page needs from
 * it has a bundler's name or came with this release, if it serves all of the page's scripts, or if the page has
 * lost its content.
 */
export function ownership(
  { baseline }: Subject,
  seen: Observation,
  shrunk: boolean,
): (url: string) => boolean {
  const known = baseline?.traits?.suppliers ?? [];
  const hasChanged = ({ origin, pathname }: URL): boolean =>
    known.includes(markOf(origin)) && !known.includes(markOf(origin + pathname));
  const scripts = seen.requests.filter(({ kind, url }) => kind === "script" && seen.needed.includes(url));
  const servesAll = ({ origin }: URL): boolean =>
    scripts.length >= FEWEST_OWN_SCRIPTS && scripts.every(({ url }) => new URL(url).origin === origin);
  // A baseline without traits says nothing of a CDN, so whatever was always wrong there would look new.
  const candidates = baseline && !baseline.traits ? [] : suppliedFiles(seen);
  const origins = candidates
    .filter((file) => shrunk || CONTENT_HASH.test(file.pathname) || hasChanged(file) || servesAll(file))
    .map(({ origin }) => origin);
  return (url) => isAtHome(url, seen.homes) || origins.includes(new URL(url).origin);
}

/** How a script or stylesheet failed, if it did. */
export function fileFailureOf(file: Exchange, { refused }: Observation): string | undefined {
  if (file.body === "html") return "was answered with an HTML page";
  return (
    failureOf(file) ??
    (refused.includes(file.url) && file.state !== "open"
      ? "was refused by the browser (content type, integrity or CSP)"
      : undefined)
  );
}

/** The page's scripts and stylesheets, with those that the browser refused without asking for them. */
export function filesOf({ requests, refused }: Observation): Exchange[] {
  const unasked = refused.filter((url) => isWebUrl(url) && !requests.some((each) => each.url === url));
  return [
    ...requests.filter(isCode),
    ...unasked.map((url): Exchange => ({ url, method: "GET", kind: "script", state: "aborted", ms: 0 })),
  ];
}

export function weighFiles(
  { check, baseline }: Subject,
  seen: Observation,
  { isOwn, shrunk }: { isOwn(url: string): boolean; shrunk: boolean },
): FileFindings {
  const { homes } = seen;
  const needed = suppliedFiles(seen).map(({ href }) => href);
  const traits = baseline?.traits;
  const files = filesOf(seen).filter(({ url }) => !isIgnored(check, url));
  const workedBefore = (file: Exchange): boolean => !!traits?.worked.includes(fileKeys(file, homes)[0]);
  const wasFailing = (file: Exchange): boolean => {
    const [key, name] = fileKeys(file, homes);
    const failing = [...(traits?.failed ?? []), ...(traits?.open ?? [])];
    return failing.includes(name) || (failing.includes(key) && !workedBefore(file));
  };
  // A CDN that says "not found" lacks this release's file. One that is down is so for every release.
  const isAnswerable = (file: Exchange): boolean =>
    isAtHome(file.url, homes) || (isOwn(file.url) && !isOutage(file));
  const absent = files.find(
    (file) =>
      needed.includes(file.url) &&
      (file.state === "open" || (file.kind === "script" && failureOf(file))) &&
      !isAnswerable(file) &&
      !wasFailing(file),
  );

  const wasEmptied = (file: Exchange): boolean =>
    file.body === "empty" &&
    workedBefore(file) &&
    (file.kind === "script"
      ? shrunk
      : !files.some((each) => each.kind === file.kind && hasWorked(each) && !each.body));
  const howFailed = (file: Exchange): string | undefined =>
    wasEmptied(file) ? "is empty" : fileFailureOf(file, seen);
  const failed = files.filter((file) => isAnswerable(file) && howFailed(file));
  // A module is also refused when one that it imports has failed, and then that one is the cause.
  const hasCause = filesOf(seen).some(
    (file) => file.kind === "script" && (failureOf(file) || file.body === "html"),
  );
  const importsOthers = (file: Exchange): boolean => file.state === "done" && !failureOf(file) && !file.body;
  const broken = failed.filter((file) => !(hasCause && file.kind === "script" && importsOthers(file)));

  const say = (some: Exchange[], how: (file: Exchange) => string | undefined): string[] =>
    firstFew(
      some.map((file) => `${nameOf(file.url, homes)} ${how(file)}`),
      "files did not load",
    );
  const fresh = say(
    broken.filter((file) => !wasFailing(file)),
    howFailed,
  );
  const loading = files.filter(
    (file) =>
      file.state === "open" && isAtHome(file.url, homes) && !failed.includes(file) && !wasFailing(file),
  );
  return {
    faults: baseline ? fresh : [],
    doubts: baseline ? [] : fresh,
    awaited: say(loading, () => `did not load within ${formatSpan(check.timeoutMs)}`),
    notes: say(broken.filter(wasFailing), (file) => `${howFailed(file)}, as in the known-good release`),
    absent: absent && {
      url: absent.url,
      isOwn: isOwn(absent.url) && !!traits?.suppliers.includes(markOf(new URL(absent.url).origin)),
    },
    // What has always been away explains an error only while the page keeps its content.
    away: seen.requests.filter(
      (each) =>
        failureOf(each) &&
        (!isAnswerable(each) || isIgnored(check, each.url)) &&
        !(shrunk && wasFailing(each)),
    ),
  };
}

/** The server was not reached or is in trouble. A browser that blocks an answer hides its status. */
function isOutage({ state, status = 0, failure = "" }: Exchange): boolean {
  return status >= 500 || (state === "open" && !status) || /^ERR_(?!BLOCKED_|FAILED)/.test(failure);
}
