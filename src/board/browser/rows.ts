import { formatSpan } from "../../model/time.ts";
import type { HoldView, JobView, LoopView, RuleView } from "../shapes.ts";
import { serviceLink } from "./address.ts";
import { el, pill } from "./dom.ts";
import { since } from "./times.ts";

export function drawLoop({
  name,
  finishedAtMs,
  stop,
  failedSinceGood,
  quiet,
  running,
}: LoopView): HTMLElement {
  // The badge is about the loop itself: one that ends with `stalled` has done its work.
  const standing = quiet ? "gone quiet" : running ? "running" : failedSinceGood > 0 ? "failed" : "finished";
  const failures = failedSinceGood > 0 ? ` Failed runs since the last good one: ${failedSinceGood}.` : "";
  return row(
    name,
    pill(standing),
    finishedAtMs !== undefined && since(finishedAtMs, "ago"),
    stop && stop !== "goal-met" && `Its last verdict: ${stop}.${failures}`,
  );
}

export function drawHold({ kind, service, untilMs, reason }: HoldView): HTMLElement {
  return row(
    service ? serviceLink(service) : "The whole host",
    pill(kind === "pause" ? "paused" : kind),
    untilMs !== undefined && since(untilMs, "expiry"),
    kind === "pause" ? reason : "A known-good release stands in.",
  );
}

export function drawJob({ name, state, command, startedAtMs, endedAtMs, limitMs }: JobView): HTMLElement {
  const time = endedAtMs === undefined ? since(startedAtMs, "for") : since(endedAtMs, "ago");
  return row(name, pill(state), time, `${command} · limit ${formatSpan(limitMs)}`);
}

export function drawRule({ id, state, summary, remark }: RuleView): HTMLElement {
  return row(id, pill(state), false, remark ? `${summary} (${remark})` : summary);
}

export function row(
  name: string | HTMLElement,
  badge: HTMLElement | false,
  time: HTMLElement | false,
  note: string | false | undefined,
): HTMLElement {
  return el(
    "li",
    "row",
    el("div", "line", typeof name === "string" ? el("strong", "", name) : name, badge, time),
    !!note && el("p", "quiet", note),
  );
}
