import { formatSpan } from "../../model/time.ts";
import type { Bar, UptimeView } from "../shapes.ts";
import { el } from "./dom.ts";
import { dateText } from "./times.ts";

export function drawBars({ fromMs, stepMs, bars, availability }: UptimeView): HTMLElement {
  const strip = el(
    "div",
    "bars",
    ...bars.map((bar, index) => {
      const title = `${dateText(fromMs + index * stepMs)} to ${dateText(fromMs + (index + 1) * stepMs)}: ${barText(bar)}`;
      return Object.assign(el("i", bar.kind), { title });
    }),
  );
  strip.setAttribute("role", "img");
  strip.setAttribute("aria-label", `Availability since ${dateText(fromMs)}: ${availability}`);
  return strip;
}

export function outagesText(outages: number, downMs: number): string {
  if (outages === 0) return "no outage";
  return `${outages} ${outages === 1 ? "outage" : "outages"}, ${formatSpan(downMs)}`;
}

function barText({ kind, outages = 0, downMs = 0, plannedMs, unknownMs }: Bar): string {
  if (kind === "unknown") return "not watched";
  return [
    outagesText(outages, downMs),
    plannedMs && `${formatSpan(plannedMs)} planned`,
    unknownMs && `${formatSpan(unknownMs)} not watched`,
  ]
    .filter(Boolean)
    .join("; ");
}
