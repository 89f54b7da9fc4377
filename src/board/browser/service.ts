import type { Detail, Headline, Range, ServiceView, Tone } from "../shapes.ts";
import { serviceLink } from "./address.ts";
import { drawBars, outagesText } from "./bars.ts";
import { drawLargeChart, drawSmallChart, latencyText, memoryText } from "./chart.ts";
import { el, pill, toneOf } from "./dom.ts";
import { dateText } from "./times.ts";

const WINDOWS: Record<Range, string> = {
  "24h": "24 hours",
  "7d": "7 days",
  "30d": "30 days",
  "90d": "90 days",
};
const STATES: Partial<Record<ServiceView["state"], string>> = {
  emergency: "serves from a known-good release",
  unknown: "is not verified",
  healed: "was healed",
};

export function drawService({
  name,
  state,
  isDown,
  reason,
  uptime,
  budget,
  latency,
  memory,
}: ServiceView): HTMLElement {
  const row = el(
    "li",
    "row service",
    el("div", "state", pill(state), !!isDown && pill("down", "bad")),
    el("div", "about", serviceLink(name), el("p", "quiet", reason)),
    el("div", "uptime", drawBars(uptime), el("span", "", uptime.availability)),
    drawSmallChart("Response time", latency, latencyText),
    drawSmallChart("Memory", memory, memoryText),
    el(
      "span",
      budget?.left === 0 ? "budget spent" : "budget",
      budget && `${budget.left} of ${budget.perHour}`,
    ),
  );
  row.dataset.service = name;
  return row;
}

export function serviceHeadline(name: string, service: ServiceView | undefined): Headline {
  if (!service)
    return { tone: "info", title: `heal does not watch ${name}`, text: "Any history that it has is below." };
  const { state, isDown, reason, budget } = service;
  const left =
    budget && budget.left < budget.perHour
      ? ` · ${budget.left} of ${budget.perHour} repairs left this hour`
      : "";
  return {
    tone: isDown ? "warn" : (toneOf(state) as Tone),
    title: `${name} ${isDown ? "is down while held" : (STATES[state] ?? `is ${state}`)}`,
    text: reason + left,
  };
}

export function drawWindow({
  range,
  watched,
  availability,
  outages,
  downMs,
}: Detail["windows"][number]): HTMLElement {
  const button = el(
    "button",
    "window",
    el("span", "quiet", WINDOWS[range], watched < 100 && `, ${watched || "under 1"}% watched`),
    el("strong", "", availability),
    el("span", "quiet", outagesText(outages, downMs)),
  );
  button.dataset.range = range;
  return el("div", "", button);
}

export function drawTimelineOf({ uptime }: ServiceView): HTMLElement {
  const axis = el("div", "axis", el("span", "", dateText(uptime.fromMs)), el("span", "", "now"));
  return el("div", "", drawBars(uptime), axis);
}

export function graphsOf({
  latency,
  memory,
}: ServiceView): { name: string; chart: unknown; draw(): HTMLElement }[] {
  const all = [
    ["Response time", latency, latencyText],
    ["Memory", memory, memoryText],
  ] as const;
  return all.flatMap(([name, chart, format]) =>
    chart?.points.length ? { name, chart, draw: () => drawLargeChart(name, chart, format) } : [],
  );
}
