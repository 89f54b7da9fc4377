import { systemCode } from "../model/error.ts";
import { formatSpan } from "../model/time.ts";
import type { Finding } from "./check.ts";

/** These say that heal's own host could not ask, not that the service would not answer. */
const LOCAL_TROUBLE = [
  "EMFILE",
  "ENFILE",
  "ENOMEM",
  "ENOBUFS",
  "EADDRNOTAVAIL",
  "ENETUNREACH",
  "EAFNOSUPPORT",
  "EPERM",
  "EACCES",
];

/** What it means that no connection came about. */
export function notConnected(error: unknown): Finding {
  // A name with several addresses fails with one error for each.
  const codes = (error instanceof AggregateError ? error.errors : [error]).map(
    (each) => systemCode(each) ?? "",
  );
  const code = codes.find((each) => !LOCAL_TROUBLE.includes(each));
  if (code === undefined)
    return { verdict: "unknown", stage: "connect", detail: `could not be sent from this host (${codes[0]})` };
  const refused = code === "ECONNREFUSED";
  const detail = `could not connect (${refused ? "refused, " : ""}${code})`;
  return { verdict: "fail", stage: "connect", detail, refused };
}

export function overdue(stage: Finding["stage"], timeoutMs: number): Finding {
  const within = `within ${formatSpan(timeoutMs)}`;
  if (stage === "lookup")
    return { verdict: "unknown", stage, detail: `could not look up the name ${within}`, timedOut: true };
  const isAnswering = stage === "response";
  return {
    verdict: "fail",
    stage: isAnswering ? stage : "connect",
    detail: `timed out: ${isAnswering ? "no whole answer" : "no connection"} ${within}`,
    timedOut: true,
  };
}

/**
 * Calls `expire` after the time, but only once waiting input has been read. Timers run first after heal itself
 * was held up, and an answer that came in time must still count. Gives the function that cancels it.
 */
export function deadline(ms: number, expire: () => void): () => void {
  let timer: NodeJS.Timeout;
  const dueMs = performance.now() + ms;
  timer = setTimeout(() => {
    timer = setTimeout(expire, Math.min(performance.now() - dueMs, ms));
  }, ms);
  return () => clearTimeout(timer);
}
