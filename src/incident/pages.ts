import type { Diagnosis } from "../model/diagnosis.ts";
import type { PageCheck, PageResult } from "../model/page.ts";
import type { HttpCheck } from "../model/policy.ts";
import type { Assessment } from "./assessment.ts";

/** What the pages add to a service that has passed everything else. A take is retaken before it fails. */
export function withPages(healthy: Diagnosis, pages: PageResult[], { serving }: Assessment): Diagnosis {
  const broken = pages.find(({ verdict }) => verdict === "fail");
  if (broken) return { kind: "failing", fault: "page", reason: broken.detail, targets: serving };
  const unseen = pages.find(({ verdict }) => verdict === "unknown");
  if (unseen) return { kind: "unknown", reason: `cannot observe: ${unseen.detail}` };
  return pages.length > 0 ? { ...healthy, reason: pages.map(({ detail }) => detail).join("; ") } : healthy;
}

/** Whether a page's server answers at all is asked without a browser, and judged like any other probe. */
export function reachabilityOf({ url, headers, address, timeoutMs }: PageCheck): HttpCheck {
  return { url, headers, address, timeoutMs, status: "any answer" };
}
