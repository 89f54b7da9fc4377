import type { PageResult } from "../../model/page.ts";
import { listed } from "../../model/text.ts";
import { isAtHome, shownUrl } from "./address.ts";
import { blankness, linesOf, textOf } from "./content.ts";
import { weighErrors } from "./errors.ts";
import { ownership, weighFiles } from "./files.ts";
import { lineMark } from "./marks.ts";
import { isIgnored, type Observation, type Subject } from "./observation.ts";
import { failureOf, weighRequests } from "./requests.ts";
import { screensOf } from "./screens.ts";

/** A page that shows less than this share of the known-good release's text has lost its content. */
const SHRUNK = 2 / 3;
/** Two pictures that differ in no more than this share of their pixels are of the same page. */
const SAME_PICTURE = 0.001;

export interface Finding {
  verdict: PageResult["verdict"];
  /** Completes "page URL ...". */
  found: string;
  /** Waiting longer in this take would not change it. */
  final?: boolean;
  /** It is unknown for a cause that may be gone in the next take. */
  fleeting?: boolean;
  /** What kind of failure it is, where that changes how often the page is taken. */
  cause?: "release" | "request" | "starting" | "flaky";
  errors?: string[];
}

/** These say that heal's own host could not ask, not that the service would not answer. */
const LOCAL_TROUBLE: [RegExp, cause: string, cure: string][] = [
  [/ERR_NAME_|ERR_DNS_/, "could not look up the name", "Check this host's DNS, or set `address`."],
  [/ERR_UNSAFE_PORT/, "the browser refuses this port", "Serve the page on another port."],
  [
    /ERR_CERT_AUTHORITY_INVALID/,
    "the browser does not trust the certificate's issuer",
    "Add it to the browser's certificate store.",
  ],
  [
    /ERR_(?:NETWORK_|INTERNET_DISCONNECTED|ADDRESS_|INSUFFICIENT_RESOURCES|OUT_OF_MEMORY)/,
    "this host could not send the request",
    "Check its network and memory.",
  ],
];

export function unknown(cause: string, cure: string): Finding {
  return { verdict: "unknown", found: `could not be checked: ${cause}. ${cure}`, final: true };
}

export function judgeLoadFailure(code: string): Finding {
  return localTrouble(code) ?? { verdict: "fail", found: `did not load (${code})`, final: true };
}

function localTrouble(text: string): Finding | undefined {
  const trouble = LOCAL_TROUBLE.find(([codes]) => codes.test(text));
  if (!trouble) return undefined;
  // Chromium drops its connections whenever an interface changes, as one does when any container starts.
  const fleeting = text.includes("ERR_NETWORK_CHANGED");
  return { ...unknown(`${trouble[1]} (${/ERR_\w+/.exec(text)?.[0]})`, trouble[2]), fleeting };
}

/** The verdict if the take ended now. */
export function judge(subject: Subject, seen: Observation): Finding {
  const { check, baseline } = subject;
  if (seen.failure) return judgeLoadFailure(seen.failure);
  if (seen.status >= 400) return { verdict: "fail", found: `gave ${seen.status}`, final: true };
  const isHeeded = (url: string): boolean => isAtHome(url, seen.homes) && !isIgnored(check, url);
  const heeded = seen.requests.filter(
    ({ url, kind }) => kind !== "other" && kind !== "font" && isHeeded(url),
  );
  const local = localTrouble(heeded.map(({ failure }) => failure).join());
  if (local) return local;

  const text = textOf(linesOf(seen.shown));
  const shrunk = text.length < SHRUNK * (baseline?.traits?.size ?? 0);
  const isOwn = ownership(subject, seen, shrunk);
  const away = seen.requests.filter((each) => failureOf(each) && !isHeeded(each.url));
  const files = weighFiles(subject, seen, { isOwn, shrunk });
  const requests = weighRequests(subject, seen, shrunk);
  const { errors, ...thrown } = weighErrors(subject, seen, { isOwn, away, shrunk });
  const screens = weighScreens(subject, seen);
  const blank = blankness(seen.shown, seen.pieces);
  const visible = [...(blank ? [blank] : screens.faults), ...brokenRules(subject, seen, text)];

  const lasting = [...files.faults, ...thrown.faults];
  const failed = [...lasting, ...requests.failures];
  // With no known-good release, a file that never comes is only mentioned too, once it has had its time.
  const forgiven = !baseline && seen.overdue && visible.length === 0;
  const awaited = failed.length > 0 ? [] : [...(forgiven ? [] : files.awaited), ...requests.awaited];
  const notes = [
    ...files.doubts,
    ...(forgiven ? files.awaited : []),
    ...files.notes,
    ...requests.notes,
    ...thrown.notes,
  ];
  const faults = [...visible, ...failed, ...awaited];
  if (faults.length === 0)
    return { verdict: "pass", found: ["renders", ...screens.notes, ...notes].join("; "), errors };

  if (files.absent && failed.length + awaited.length + files.doubts.length === 0) {
    const cause = `it ${visible[0]}, but it waits for ${shownUrl(files.absent)}, which did not load`;
    return { ...unknown(cause, "Check that this host can reach that."), final: false, errors };
  }
  // What went wrong is in sight, and nothing is under way that could put it right.
  const hasCause = blank
    ? files.doubts.length > 0 || (!baseline && errors.length > 0)
    : screens.faults.length > 0;
  const isStuck = hasCause && isIdle(seen) && !screens.mayPass;
  const causes: [Finding["cause"], boolean][] = [
    ["flaky", requests.flaky && files.faults.length === 0],
    ["release", lasting.length > 0 && !(requests.starting && files.faults.length === 0)],
    ["starting", requests.starting && lasting.length === 0],
    ["request", requests.failures.length > 0 && lasting.length === 0],
    ["release", isStuck && failed.length === 0],
  ];
  return {
    verdict: "fail",
    found: [...faults, ...notes].join("; "),
    final: failed.length > 0 || isStuck,
    cause: causes.find(([, holds]) => holds)?.[0],
    errors,
  };
}

function isIdle({ busy, scheduled, requests }: Observation): boolean {
  return !busy && !scheduled && !requests.some(({ state, method }) => state === "open" || method === "WS");
}

function weighScreens(
  { check, baseline }: Subject,
  seen: Observation,
): { faults: string[]; notes: string[]; mayPass: boolean } {
  const traits = baseline?.traits;
  const screens = screensOf(seen, traits).filter(({ found }) => !isIgnored(check, found));
  // Without traits, only the picture can tell that the known-good release showed the same.
  const wasShown = (found: string): boolean =>
    traits ? traits.screens.includes(lineMark(found)) : (seen.drift ?? 1) <= SAME_PICTURE;
  const fault = screens.find(({ found, needsBaseline }) => !wasShown(found) && (traits || !needsBaseline));
  return {
    faults: fault ? [fault.found] : [],
    notes: screens.slice(0, 1).map(({ found }) => found),
    mayPass: !!fault?.mayPass,
  };
}

function brokenRules({ check }: Subject, { missing }: Observation, text: string): string[] {
  const forbidden = check.forbid.filter((words) => text.includes(words.replace(/\s+/g, " ")));
  return [
    ...(missing.length > 0 ? [`does not show the required ${listed(missing, 3)}`] : []),
    ...forbidden.slice(0, 2).map((words) => `shows the forbidden text "${words}"`),
  ];
}

export function withDrift(finding: Finding, drift: number, maxDrift: number | undefined): Finding {
  const percent = (share: number): string => `${Number((100 * share).toFixed(2))}%`;
  const differs = `${percent(drift)} of pixels differ from the known-good release`;
  if (finding.verdict === "unknown") return finding;
  if (finding.verdict === "pass" && maxDrift !== undefined && drift > maxDrift) {
    return {
      errors: finding.errors,
      verdict: "fail",
      found: `has drifted: ${differs}, and max_drift is ${percent(maxDrift)}`,
    };
  }
  return { ...finding, found: `${finding.found}; ${differs}` };
}
