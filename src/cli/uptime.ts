import { availabilityText, endingText, periodsSince, type Uptime, uptimeOf } from "../incident/uptime.ts";
import { HealError } from "../model/error.ts";
import { HISTORY_MS, type Period, totalsOf } from "../model/history.ts";
import { counted, oneLine } from "../model/text.ts";
import { formatInstant, formatSpan } from "../model/time.ts";
import { HistoryReader } from "../store/history/reader.ts";
import { durationOption, type GlobalOptions, LONGEST_SPAN_MS } from "./options.ts";
import { colors, isoOf, print, printJson, table } from "./output.ts";
import { findStateSetting, requireServices } from "./setting.ts";

interface ServiceUptime extends Uptime {
  name: string;
  down: Period[];
  planned: Period[];
}

const MOST_OUTAGES_OF_HOST = 10;

export async function uptimeCommand(
  options: GlobalOptions & { since: string },
  [only]: string[],
): Promise<number> {
  const spanMs = durationOption("--since", options.since, LONGEST_SPAN_MS);
  if (spanMs > HISTORY_MS) {
    const kept = formatSpan(HISTORY_MS);
    throw new HealError(
      "usage",
      `heal keeps ${kept} of history, not ${formatSpan(spanMs)}.`,
      `Use --since ${kept}.`,
    );
  }
  const setting = findStateSetting(options);
  const nowMs = Date.now();
  const sinceMs = nowMs - spanMs;
  const history = new HistoryReader(setting.directory).periods(sinceMs, nowMs, only);
  // A service that is no longer watched still has its history.
  if (only !== undefined && !history.has(only)) await requireServices([only], setting);
  const declared = setting.policy?.services.map(({ name }) => name) ?? [];
  const names = only === undefined ? [...new Set([...declared, ...history.keys()])].sort() : [only];
  const services = names.map((name) => summaryOf(name, history.get(name) ?? [], sinceMs, nowMs));
  if (options.quiet && services.every(({ outages }) => outages === 0)) return 0;
  if (options.json)
    printJson({ since: isoOf(sinceMs), until: isoOf(nowMs), services: services.map(serviceJson) });
  else print(uptimeLines(services, spanMs, only !== undefined));
  return 0;
}

export function uptimeJson(name: string, periods: Period[], sinceMs: number, nowMs: number): object {
  return serviceJson(summaryOf(name, periods, sinceMs, nowMs));
}

function summaryOf(name: string, periods: Period[], sinceMs: number, nowMs: number): ServiceUptime {
  return {
    name,
    ...uptimeOf(periods, sinceMs, nowMs),
    down: periodsSince(periods, "down", sinceMs),
    planned: periodsSince(periods, "planned", sinceMs),
  };
}

function serviceJson(service: ServiceUptime): object {
  const seconds = (ms: number): number => Math.round(ms) / 1000;
  return {
    name: service.name,
    availability: service.availability ?? null,
    up_seconds: seconds(service.upMs),
    down_seconds: seconds(service.downMs),
    planned_seconds: seconds(service.plannedMs),
    unknown_seconds: seconds(service.unknownMs),
    outages: service.down.map((period) => ({
      start: isoOf(period.fromMs),
      end: period.endedBy ? isoOf(period.toMs) : null,
      seconds: seconds(totalsOf(period).downMs),
      cause: period.cause ?? "",
      ended_by: period.endedBy ?? null,
      count: totalsOf(period).outages,
    })),
    planned: service.planned.map((period) => ({
      start: isoOf(period.fromMs),
      seconds: seconds(totalsOf(period).plannedMs),
      reason: period.cause ?? "",
    })),
  };
}

function uptimeLines(services: ServiceUptime[], spanMs: number, inFull: boolean): string[] {
  if (services.length === 0) return ["heal has watched no service yet.", "Next: heal init"];
  const span = (ms: number): string => (ms > 0 ? formatSpan(ms) : "-");
  const rows = services.map(({ name, availability, outages, downMs, plannedMs, unknownMs }) => [
    oneLine(name),
    availabilityText(availability),
    `${outages}`,
    ...[downMs, plannedMs, unknownMs].map(span),
  ]);
  const outages = services
    .flatMap(({ name, down }) => down.map((period) => ({ name, period })))
    .sort((a, b) => b.period.fromMs - a.period.fromMs);
  const shown = inFull ? outages : outages.slice(0, MOST_OUTAGES_OF_HOST);
  const planned = inFull ? services.flatMap((service) => service.planned).reverse() : [];
  return [
    `In the last ${formatSpan(spanMs)}:`,
    ...headed(["SERVICE", "AVAILABLE", "OUTAGES", "DOWN", "PLANNED", "NOT WATCHED"], rows),
    ...headed(
      ["OUTAGE", "SERVICE", "LENGTH", "END", "CAUSE"],
      shown.map(({ name, period }) => outageRow(name, period)),
    ),
    ...(outages.length > shown.length
      ? [`and ${outages.length - shown.length} more: heal uptime SERVICE`]
      : []),
    ...headed(
      ["PLANNED", "LENGTH", "REASON"],
      planned.map((each) => [formatInstant(each.fromMs), span(totalsOf(each).plannedMs), each.cause ?? ""]),
    ),
  ];
}

function outageRow(name: string, period: Period): string[] {
  const { downMs, outages } = totalsOf(period);
  const cause =
    outages > 1 ? `${counted(outages, "outage")}, the last: ${period.cause}` : (period.cause ?? "");
  return [formatInstant(period.fromMs), oneLine(name), formatSpan(downMs), endingText(period.endedBy), cause];
}

function headed(heads: string[], rows: string[][]): string[] {
  return rows.length > 0 ? ["", ...table([heads.map(colors.dim), ...rows])] : [];
}
