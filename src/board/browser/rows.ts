import { formatSpan } from "../../model/time.ts";
import type { DeployedPage, LastDeploy } from "../../store/last-deploy.ts";
import type { HoldView, JobView, LoopView, RuleView, ServiceView } from "../shapes.ts";
import { drawChart, latencyText, memoryText } from "./chart.ts";
import { el, pill } from "./dom.ts";
import { since } from "./times.ts";

export function drawService({ name, state, reason, budget, latency, memory }: ServiceView): HTMLElement {
  const left = budget && [`${budget.left} of ${budget.perHour}`, el("span", "narrow", " left")];
  const row = el(
    "li",
    "row service",
    pill(state),
    el("div", "about", el("strong", "", name), el("p", "quiet", reason)),
    drawChart("Latency", latency, latencyText),
    drawChart("Memory", memory, memoryText),
    el("span", budget?.left === 0 ? "budget spent" : "budget", ...(left ?? [])),
  );
  row.dataset.service = name;
  return row;
}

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
    service ?? "The whole host",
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

export function drawDeploy({ atMs, stop, reason, services }: LastDeploy): HTMLElement {
  return el(
    "ul",
    "",
    row("Verdict", pill(stop), since(atMs, "ago"), reason),
    ...services.map(({ name, state, reason, pages }) => {
      const item = row(name, pill(state), false, reason);
      item.append(...pages.map(drawPage));
      return item;
    }),
  );
}

function drawPage({ url, verdict, detail, pictures }: DeployedPage): HTMLElement {
  const figures = pictures.map(({ caption, file }) => {
    const image = Object.assign(el("img", ""), {
      loading: "lazy",
      alt: `${caption}: ${url}`,
      src: `pictures/${file}`,
    });
    const link = Object.assign(el("a", "", image), { href: `pictures/${file}`, target: "_blank" });
    return el("figure", "", link, el("figcaption", "quiet", caption));
  });
  return el("div", "page", el("p", "", pill(verdict), " ", detail), el("div", "pictures", ...figures));
}

function row(
  name: string,
  badge: HTMLElement,
  time: HTMLElement | false,
  note: string | false | undefined,
): HTMLElement {
  return el(
    "li",
    "row",
    el("div", "line", el("strong", "", name), badge, time),
    !!note && el("p", "quiet", note),
  );
}
