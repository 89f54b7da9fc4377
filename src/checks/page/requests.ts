import { formatSpan } from "../../model/time.ts";
import { isAtHome, isNearHome, nameOf } from "./address.ts";
import { openKey, requestKey } from "./marks.ts";
import { type Exchange, isIgnored, type Observation, type Subject } from "./observation.ts";

/** A server that says "conflict" or "too many requests" is at work. */
const DELIBERATE = [409, 429];
const SIGN_IN = [401, 403];
/** A proxy answers so while its backend is still starting. */
const STARTING = [502, 503, 504];
/** A page that gives a request up after this long has lost patience, and not merely interest. */
const GIVEN_UP_MS = 2000;

export interface RequestFindings {
  /** Requests that have failed, and those that may still be answered. */
  failures: string[];
  awaited: string[];
  notes: string[];
  /** Every failure is of a backend that may be starting. */
  starting: boolean;
  /** A request works in one take and fails in another, or was turned away for now. */
  flaky: boolean;
}

/** How a request failed, if it did. */
export function failureOf({ status = 0, failure }: Exchange): string | undefined {
  if (status >= 400) return `gave ${status}`;
  return failure && `did not load (${failure})`;
}

function isRefusal({ status = 0 }: Exchange): boolean {
  return status >= 400 && status < 500;
}

export function wantsSignIn({ status = 0 }: Exchange): boolean {
  return SIGN_IN.includes(status);
}

/** An open stream has worked once it has its status. */
export function hasWorked(request: Exchange): boolean {
  return request.status !== undefined && !failureOf(request);
}

/** The first few of a list of faults, with the rest counted. */
export function firstFew(faults: string[], rest: string): string[] {
  const distinct = [...new Set(faults)];
  return distinct.length > 3 ? [...distinct.slice(0, 2), `${distinct.length - 2} more ${rest}`] : distinct;
}

/** Compares the page's requests for data with the known-good release's. `shrunk`: it shows far less than that did. */
export function weighRequests(
  { check, baseline, earlier = [] }: Subject,
  { requests, homes, shown }: Observation,
  shrunk: boolean,
): RequestFindings {
  const traits = baseline?.traits;
  const keyOf = (request: Exchange): string => requestKey(request, homes);
  // A host nearby may be the page's API or only its analytics. What the page has lost tells which.
  const own = requests.filter(
    ({ kind, url }) =>
      kind === "data" &&
      !isIgnored(check, url) &&
      (isAtHome(url, homes) || (shrunk && isNearHome(url, homes))),
  );
  const plainKey = (request: Exchange): string => keyOf({ ...request, body: undefined });
  const workedBefore = (request: Exchange): boolean => !!traits?.worked.includes(plainKey(request));
  const asksToSignIn = shown.some(({ kind, text }) => kind === "field" && text === "password");
  const faultOf = (request: Exchange): string | undefined => {
    const { status = 0, body, state, ms } = request;
    if (DELIBERATE.includes(status) || (asksToSignIn && wantsSignIn(request))) return undefined;
    if (body === "html" && workedBefore(request) && !traits?.worked.includes(keyOf(request)))
      return "was answered with an HTML page";
    const givenUp =
      state === "aborted" && !status && ms >= GIVEN_UP_MS && !traits?.open.includes(keyOf(request));
    return givenUp ? "got no answer" : failureOf(request);
  };

  const isSound = (each: Exchange): boolean => each.state !== "open" && hasWorked(each) && !faultOf(each);
  const allTakes = [
    ...earlier.flatMap((take) => take.requests.filter(({ kind }) => kind === "data")),
    ...own,
  ];
  const proven = new Set(allTakes.filter(isSound).map(plainKey));
  const unproven = own.filter((each) => !proven.has(plainKey(each)));
  // A release may ask at new paths. If none of them works, it has lost its backend all the same.
  const isCutOff = !!traits?.hasBackend && !own.some((each) => hasWorked(each) || proven.has(plainKey(each)));
  // Behind a login, a request to sign in may be all that the backend ever says.
  const answered = new Set(allTakes.filter(({ status }) => status && status < 500).map(plainKey));
  const hasLostSignIn = (request: Exchange): boolean =>
    !!traits?.signIn?.includes(plainKey(request)) && !answered.has(plainKey(request));
  const hasRegressed = (request: Exchange): boolean => workedBefore(request) || hasLostSignIn(request);
  const isExpected = (request: Exchange): boolean =>
    hasRegressed(request) ||
    (isCutOff &&
      (shrunk || (request.method === "GET" && !isRefusal(request))) &&
      !traits?.failed.includes(keyOf(request)));

  const failed = unproven.filter(faultOf);
  const regressed = failed.filter(isExpected);
  // A request that was open at the end of the known-good take is a long poll or a stream.
  const hanging = unproven.filter(
    (each) =>
      each.state === "open" &&
      !faultOf(each) &&
      (hasRegressed(each) || (shrunk && isExpected(each))) &&
      !traits?.open.includes(openKey(each, homes)) &&
      // A silent websocket, or a body that the page never reads, looks the same unless content is missing.
      (shrunk || (each.method !== "WS" && !each.status)),
  );
  const say = (request: Exchange, how = faultOf(request)): string =>
    `its request for ${nameOf(request.url, homes)} ${how}`;
  const since = (request: Exchange): string =>
    hasRegressed(request)
      ? `, but ${workedBefore(request) ? "worked" : "was answered"} in the known-good release`
      : ", and no other request works";
  const late = `got no answer within ${formatSpan(check.timeoutMs)}`;
  const others = failed.filter((each) => !regressed.includes(each));
  return {
    failures: firstFew(
      regressed.map((each) => say(each) + since(each)),
      "requests failed",
    ),
    awaited: firstFew(
      hanging.map((each) => say(each, late) + since(each)),
      "requests got no answer",
    ),
    notes: firstFew(
      others.map((each) => say(each)),
      "requests failed",
    ),
    starting: regressed.length > 0 && regressed.every(({ status }) => !status || STARTING.includes(status)),
    flaky: allTakes.some(
      (each) =>
        failureOf(each) &&
        workedBefore(each) &&
        !traits?.failed.includes(plainKey(each)) &&
        (proven.has(plainKey(each)) || DELIBERATE.includes(each.status ?? 0)),
    ),
  };
}
