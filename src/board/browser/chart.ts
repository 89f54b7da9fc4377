import type { Chart } from "../shapes.ts";
import { el } from "./dom.ts";
import { dateText } from "./times.ts";

/** The drawing is this wide and high, and is stretched to its box. */
const SIZE = 1000;
/** A line is broken where points are this many times further apart than usual. */
const GAP_FACTOR = 2.5;

type Format = (value: number) => string;

export function latencyText(ms: number): string {
  return ms < 1000
    ? `${ms < 10 ? Math.round(ms * 10) / 10 : Math.round(ms)} ms`
    : `${(ms / 1000).toFixed(1)} s`;
}

export function memoryText(bytes: number): string {
  const mebibytes = bytes / 2 ** 20;
  return mebibytes < 1024
    ? `${mebibytes.toFixed(mebibytes < 10 ? 1 : 0)} MiB`
    : `${(mebibytes / 1024).toFixed(1)} GiB`;
}

export function drawSmallChart(name: string, chart: Chart | undefined, format: Format): HTMLElement {
  const last = chart?.points.at(-1);
  if (!chart || !last) return el("div", "chart none");
  const label = labelOf(name, chart, format);
  return Object.assign(el("div", "chart", plot(chart, label), el("span", "", format(last[1]))), {
    title: label,
  });
}

/** With its scales, and the value under the pointer. */
export function drawLargeChart(name: string, chart: Chart, format: Format): HTMLElement {
  const { points, timed } = chart;
  const { from, to, top } = extentOf(chart);
  const peak = Math.max(...points.map(([, value]) => value));
  const summary = `last ${format(points.at(-1)?.[1] ?? 0)}, highest ${format(peak)}`;
  const reading = el("span", "quiet", summary);
  const picture = plot(chart, labelOf(name, chart, format));
  picture.addEventListener("pointermove", ({ clientX }) => {
    const { left, width } = picture.getBoundingClientRect();
    const at = from + ((clientX - left) / width) * (to - from);
    const [atMs, value] = points.reduce((a, b) => (Math.abs(b[0] - at) < Math.abs(a[0] - at) ? b : a));
    reading.textContent = timed ? `${format(value)} at ${dateText(atMs)}` : format(value);
  });
  picture.addEventListener("pointerleave", () => reading.replaceChildren(summary));
  const scale = (className: string, labels: string[]): HTMLElement =>
    el("div", className, ...labels.map((label) => el("span", "", label)));
  return el(
    "figure",
    "card graph",
    el("figcaption", "line", el("strong", "", name), reading),
    scale("values", [format(top), format(top / 2), "0"]),
    picture,
    scale("axis", timed ? [dateText(from), dateText(to)] : ["The last passes"]),
  );
}

function extentOf({ points, repairs }: Chart): { from: number; to: number; top: number } {
  const times = [...points.map(([at]) => at), ...repairs.map(({ atMs }) => atMs)];
  const top = 1.15 * Math.max(...points.map(([, value]) => value)) || 1;
  return { from: Math.min(...times), to: Math.max(...times), top };
}

/** A line over a zero base, with a mark at each repair. */
function plot(chart: Chart, label: string): SVGElement {
  const { from, to, top } = extentOf(chart);
  const x = (at: number): number => Math.round(to > from ? ((at - from) / (to - from)) * SIZE : SIZE);
  const y = (value: number): number => Math.round((1 - value / top) * SIZE);
  const picture = shape("svg", {
    viewBox: `0 0 ${SIZE} ${SIZE}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": label,
  });
  for (const run of unbrokenRuns(chart.points)) {
    const [first = 0, last = 0] = [run[0]?.[0], run.at(-1)?.[0]];
    const line = run.map(([at, value]) => `L${x(at)},${y(value)}`).join("");
    picture.append(
      shape("path", { class: "area", d: `M${x(first)},${SIZE}${line}L${x(last)},${SIZE}` }),
      shape("path", { class: "trace", d: `M${line.slice(1)}h0` }),
    );
  }
  picture.append(
    ...chart.repairs.map(({ atMs }) => shape("path", { class: "repair", d: `M${x(atMs)},0V${SIZE}` })),
  );
  return picture;
}

function unbrokenRuns(points: Chart["points"]): Chart["points"][] {
  const gaps = points.map(([at], index) => at - (points[index - 1]?.[0] ?? at));
  const usual = gaps.toSorted((a, b) => a - b)[Math.floor(gaps.length / 2)] ?? 0;
  const starts = points.flatMap((_, index) =>
    index === 0 || (gaps[index] ?? 0) > GAP_FACTOR * usual ? index : [],
  );
  return starts.map((start, index) => points.slice(start, starts[index + 1]));
}

function labelOf(name: string, { points, repairs, timed }: Chart, format: Format): string {
  const peak = Math.max(...points.map(([, value]) => value));
  const when = timed ? `since ${dateText(points[0]?.[0] ?? 0)}` : "in the last passes";
  return [
    `${name}: ${format(points.at(-1)?.[1] ?? 0)}, at most ${format(peak)} ${when}`,
    ...repairs.map(({ action, atMs }) => `${action} at ${dateText(atMs)}`),
  ].join("\n");
}

function shape(tag: string, attributes: Record<string, string | number>): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}
