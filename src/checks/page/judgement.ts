import type { PNG } from "pngjs";
import type { PageBaseline, PageCheck, PageResult } from "../../model/page.ts";
import type { Scrub } from "../../model/secrets.ts";
import { counted, listed } from "../../model/text.ts";
import { formatSpan } from "../../model/time.ts";
import { shownUrl } from "./address.ts";
import { blankness, linesOf, showing, soleError } from "./content.ts";
import { followsFromOutage, signatureOf } from "./errors.ts";
import type { Survey } from "./script.ts";
import { isCode, type Traffic } from "./traffic.ts";

export interface Subject {
  check: PageCheck;
  baseline?: PageBaseline;
  scrub: Scrub;
}

export interface Finding {
  verdict: PageResult["verdict"];
  /** Completes "page URL ...". */
  found: string;
  /** Waiting longer in this take would not change it. */
  final?: boolean;
  /** It is unknown for a cause that may be gone in the next take. */
  fleeting?: boolean;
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

export function errorsOf(traffic: Traffic, scrub: Scrub): string[] {
  return [...new Set([...traffic.errors].map((error) => signatureOf(error, scrub)))];
}

/** The verdict if the take ended now. */
export function judge(subject: Subject, traffic: Traffic, survey: Survey, picture?: PNG): Finding {
  if (traffic.failure) return judgeLoadFailure(traffic.failure);
  if (traffic.status >= 400) return { verdict: "fail", found: `gave ${traffic.status}`, final: true };
  const local = localTrouble([...traffic.broken.values()].join());
  if (local) return local;

  const { fresh, note } = weighErrors(subject, traffic);
  const lasting = [
    ...brokenCode(traffic, survey),
    ...fresh.slice(0, 2).map((error) => `throws a new error: ${error}`),
  ];
  const visible = visibleFaults(subject.check, survey, picture);
  const overdue = [...traffic.pending]
    .filter((request) => isCode(request) && traffic.isOwn(request.url()))
    .slice(0, 1)
    .map((request) => `${pathOf(request.url())} did not load within ${formatSpan(subject.check.timeoutMs)}`);
  const faults = [...visible, ...lasting, ...(lasting.length > 0 ? [] : overdue)];
  if (faults.length === 0) return { verdict: "pass", found: ["renders", ...note].join("; ") };

  const absent = absentDependency(traffic, survey);
  if (absent && lasting.length + overdue.length === 0) {
    const cause = `it ${visible[0]}, but it waits for ${shownUrl(absent)}, which did not load`;
    return { ...unknown(cause, "Check that this host can reach that."), final: false };
  }
  return { verdict: "fail", found: [...faults, ...note].join("; "), final: lasting.length > 0 };
}

function visibleFaults(check: PageCheck, { pieces, missing }: Survey, picture?: PNG): string[] {
  const shown = showing(pieces, check.viewport, picture);
  const emptiness = blankness(shown, pieces) ?? soleError(shown);
  const text = linesOf(shown).join(" ");
  const forbidden = check.forbid.filter((words) => text.includes(words.replace(/\s+/g, " ")));
  return [
    ...(emptiness ? [emptiness] : []),
    ...(missing.length > 0 ? [`does not show the required ${listed(missing, 3)}`] : []),
    ...forbidden.slice(0, 2).map((words) => `shows the forbidden text "${words}"`),
  ];
}

function brokenCode(traffic: Traffic, { refused }: Survey): string[] {
  const inFlight = [...traffic.pending].map((request) => request.url());
  // A module is also refused when another party's module that it imports is away.
  const ownRefused = [...traffic.foreignFailures.values()].includes("script")
    ? []
    : refused.filter((url) => traffic.isOwn(url) && !inFlight.includes(url));
  const faults =
    traffic.broken.size > 0
      ? [...traffic.broken].map(([url, how]) => `${pathOf(url)} ${how}`)
      : ownRefused.map((url) => `${pathOf(url)} was refused by the browser (content type, integrity or CSP)`);
  return faults.length > 2 ? [...faults.slice(0, 2), `${faults.length - 2} more files did not load`] : faults;
}

function weighErrors({ baseline, scrub }: Subject, traffic: Traffic): { fresh: string[]; note: string[] } {
  const errors = errorsOf(traffic, scrub);
  const kinds = [...traffic.foreignFailures.values()];
  const failed = {
    script: kinds.includes("script"),
    request: kinds.includes("fetch") || kinds.includes("xhr"),
  };
  const unseen = errors.filter((error) => !baseline?.errors.includes(error));
  const fresh = baseline ? unseen.filter((error) => !followsFromOutage(error, failed)) : [];
  if (errors.length === 0 || fresh.length > 0) return { fresh, note: [] };
  const thrown = `throws ${counted(errors.length, "error")}`;
  if (unseen.length === 0) return { fresh, note: [`${thrown}, as the known-good release did`] };
  const excuse = baseline ? "while another site is away" : "with no known-good release to compare";
  return { fresh, note: [`${thrown}, ${excuse}: ${unseen[0]}`] };
}

/** Another party's file that the page cannot do without: a rollback would not bring it back. */
function absentDependency(traffic: Traffic, { needed }: Survey): string | undefined {
  const failed = [...traffic.foreignFailures].filter(([, kind]) => kind === "script").map(([url]) => url);
  const pending = [...traffic.pending].map((request) => request.url());
  return [...failed, ...pending].find((url) => needed.includes(url) && !traffic.isOwn(url));
}

function pathOf(url: string): string {
  return new URL(url).pathname;
}

export function withDrift(finding: Finding, drift: number, maxDrift: number | undefined): Finding {
  const percent = (share: number): string => `${Number((100 * share).toFixed(2))}%`;
  const differs = `${percent(drift)} of pixels differ from the known-good release`;
  if (finding.verdict === "unknown") return finding;
  if (finding.verdict === "pass" && maxDrift !== undefined && drift > maxDrift) {
    return { verdict: "fail", found: `has drifted: ${differs}, and max_drift is ${percent(maxDrift)}` };
  }
  return { ...finding, found: `${finding.found}; ${differs}` };
}
