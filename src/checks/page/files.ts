import { formatSpan } from "../../model/time.ts";
import { isAtHome, nameOf } from "./address.ts";
import { CONTENT_HASH, markOf, requestKey } from "./marks.ts";
import { type Exchange, isCode, isIgnored, type Observation, type Subject } from "./observation.ts";
import { failureOf, firstFew, hasWorked } from "./requests.ts";

export interface FileFindings {
  /** Its own scripts and stylesheets that failed, and did not in the known-good release. */
  faults: string[];
  /** Those that failed with no known-good release to compare. */
  doubts: string[];
  /** Those that are still loading. */
  awaited: string[];
  notes: string[];
  /** Another party's file that the page waits for, and that a rollback would not bring back. */
  absent?: string;
}

/** The scripts and stylesheets that the page needs from other origins. */
export function suppliedFiles({ needed, homes }: Observation): URL[] {
  return needed
    .filter((url) => /^https?:/.test(url) && URL.canParse(url) && !isAtHome(url, homes))
    .map((url) => new URL(url));
}

/**
 * Tells the application's code from other parties'. A CDN's origin is the application's if the page needs a file
 * from it that has a bundler's name, or that this release has changed, or if the page has lost its content.
 */
export function ownership(
  { baseline }: Subject,
  seen: Observation,
  shrunk: boolean,
): (url: string) => boolean {
  const known = baseline?.traits?.suppliers ?? [];
  const hasChanged = ({ origin, pathname }: URL): boolean =>
    known.includes(markOf(origin)) && !known.includes(markOf(origin + pathname));
  // A baseline without traits says nothing of a CDN, so whatever was always wrong there would look new.
  const candidates = baseline && !baseline.traits ? [] : suppliedFiles(seen);
  const origins = candidates
    .filter((file) => shrunk || CONTENT_HASH.test(file.pathname) || hasChanged(file))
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
  const unasked = refused.filter(
    (url) => /^https?:/.test(url) && URL.canParse(url) && !requests.some((each) => each.url === url),
  );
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
  const { homes, needed } = seen;
  const traits = baseline?.traits;
  const files = filesOf(seen).filter(({ url }) => !isIgnored(check, url));
  const keyOf = (file: Exchange): string => requestKey({ ...file, body: undefined }, homes);
  const wasFailing = (file: Exchange): boolean =>
    !!traits &&
    [...traits.failed, ...traits.open].includes(keyOf(file)) &&
    !traits.worked.includes(keyOf(file));
  // A CDN that says "not found" lacks this release's file. One that is down is so for every release.
  const isAnswerable = ({ url, status = 500 }: Exchange): boolean =>
    isAtHome(url, homes) || (isOwn(url) && status < 500);
  const away = files.filter((file) => !isAnswerable(file) && (failureOf(file) || file.state === "open"));

  const wasEmptied = (file: Exchange): boolean =>
    file.body === "empty" &&
    !!traits?.worked.includes(keyOf(file)) &&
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
    absent: away.find(
      (file) =>
        needed.includes(file.url) && !wasFailing(file) && (file.kind === "script" || file.state === "open"),
    )?.url,
  };
}
