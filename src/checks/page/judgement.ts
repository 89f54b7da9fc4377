import type { PageResult } from "../../model/page.ts";
import { listed } from "../../model/text.ts";
import { isAtHome, shownUrl } from "./address.ts";
import { blankness, linesOf, textOf } from "./content.ts";
import { weighErrors } from "./errors.ts";
import { ownership, weighFiles } from "./files.ts";
import { isCode, isIgnored, type Observation, type Subject } from "./observation.ts";
import { type RequestFindings, weighRequests } from "./requests.ts";
import { weighScreens } from "./screens.ts";
import { viewOf } from "./view.ts";

/** A page that shows less than this share of the known-good release's text has lost its content. */
const SHRUNK = 2 / 3;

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
  const heeded = seen.requests.filter(
    (each) =>
      (isCode(each) || each.kind === "data") && isAtHome(each.url, seen.homes) && !isIgnored(check, each.url),
  );
  const local = localTrouble(heeded.map(({ failure }) => failure).join());
  if (local) return local;

  const text = textOf(linesOf(seen.shown));
  const shrunk = text.length < SHRUNK * (baseline?.traits?.size ?? 0);
  const isOwn = ownership(subject, seen, shrunk);
  const files = weighFiles(subject, seen, { isOwn, shrunk });
  const view = viewOf(seen, baseline?.traits);
  // A large header and footer can keep a page from shrinking, though its content has gone with nothing in its place.
  const requests = weighRequests(subject, seen, shrunk || (view.replaced && view.fresh.length === 0));
  const { errors, ...thrown } = weighErrors(subject, seen, {
    isOwn,
    away: files.away,
    shrunk,
    flaky: requests.flaky,
  });
  const screens = weighScreens(subject, view);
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
  const { absent } = files;
  if (
    absent &&
    (absent.isOwn || visible.length > 0) &&
    failed.length + awaited.length + files.doubts.length === 0
  ) {
    const cause = `it ${visible[0] ?? "draws"}, but it waits for ${shownUrl(absent.url)}, which did not load`;
    return { ...unknown(cause, "Check that this host can reach that."), final: false, errors };
  }
  if (faults.length === 0)
    return { verdict: "pass", found: ["renders", ...screens.notes, ...notes].join("; "), errors };

  // What went wrong is in sight, and nothing is under way that could put it right.
  const hasCause =
    (visible.length > 0 && files.doubts.length > 0) ||
    (blank ? !baseline && errors.length > 0 : screens.faults.length > 0 && !screens.mayPass);
  const isStuck = (hasCause || requests.flaky) && isIdle(seen);
  return {
    verdict: "fail",
    found: [...faults, ...notes].join("; "),
    final: failed.length > 0 || isStuck,
    cause: files.faults.length > 0 ? "release" : causeOf(requests, thrown.faults.length > 0, isStuck),
    errors,
  };
}

/** A request that fails explains the errors that follow it, but then two takes suffice, as for any new error. */
function causeOf(
  { flaky, starting, failures }: RequestFindings,
  throws: boolean,
  isStuck: boolean,
): Finding["cause"] {
  if (flaky) return "flaky";
  if (starting) return throws ? undefined : "starting";
  if (throws) return "release";
  if (failures.length > 0) return "request";
  return isStuck ? "release" : undefined;
}

function isIdle({ busy, scheduled, requests }: Observation): boolean {
  return !busy && !scheduled && !requests.some(({ state, method }) => state === "open" || method === "WS");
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
