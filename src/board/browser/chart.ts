import type { Chart } from "../shapes.ts";
import { el } from "./dom.ts";

const WIDTH = 104;
const HEIGHT = 28;
const EDGE = 3;

export function latencyText(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function memoryText(bytes: number): string {
  const mebibytes = bytes / 2 ** 20;
  return mebibytes < 1024
    ? `${mebibytes.toFixed(mebibytes < 10 ? 1 : 0)} MiB`
    : `${(mebibytes / 1024).toFixed(1)} GiB`;
}

/** A line over a zero base, with a mark at each repair. */
export function drawChart(
  name: string,
  chart: Chart | undefined,
  format: (value: number) => string,
): HTMLElement {
  const last = chart?.points.at(-1);
  if (!chart || !last) return el("div", "chart none");
  const { points, repairs, timed } = chart;
  const times = [...points.map(([at]) => at), ...repairs.map(({ atMs }) => atMs)];
  const from = Math.min(...times);
  const span = Math.max(...times) - from;
  const peak = Math.max(...points.map(([, value]) => value));
  const x = (at: number): number =>
    Math.round(10 * (EDGE + (span ? (at - from) / span : 1) * (WIDTH - 2 * EDGE))) / 10;
  const y = (value: number): number =>
    Math.round(10 * (HEIGHT - 1 - (value / (peak || 1)) * (HEIGHT - 2 * EDGE))) / 10;
  const line = points.map(([at, value]) => `${x(at)},${y(value)}`).join(" ");
  const label = [
    `${name}: ${format(last[1])}, at most ${format(peak)} ${timed ? `since ${new Date(from).toLocaleString()}` : "in the last passes"}`,
    ...repairs.map(({ action, atMs }) => `${action} at ${new Date(atMs).toLocaleString()}`),
  ].join("\n");
  const picture = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label });
  picture.append(
    shape("polygon", { points: `${x(points[0]?.[0] ?? from)},${HEIGHT} ${line} ${x(last[0])},${HEIGHT}` }),
    shape("polyline", { points: line }),
    shape("circle", { cx: x(last[0]), cy: y(last[1]), r: 1.8 }),
    ...repairs.map(({ atMs }) =>
      shape("path", { class: "repair", d: `M${x(atMs)},${HEIGHT}V4l-2,-3h4l-2,3` }),
    ),
  );
  const caption = el("span", "", el("span", "narrow", `${name} `), format(last[1]));
  return Object.assign(el("div", "chart", picture, caption), { title: label });
}

function shape(tag: string, attributes: Record<string, string | number>): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}
