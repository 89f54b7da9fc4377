import type { Look, Period, ResponseTimes } from "../../model/history.ts";
import { DAY, HOUR } from "../../model/time.ts";
import type { StateDirectory } from "../directory.ts";
import { compact } from "./compaction.ts";
import {
  dayFile,
  type Filed,
  readByService,
  readTimelines,
  removeExpired,
  TIMELINES_FILE,
  writeByService,
} from "./files.ts";
import { advance, newTimeline, type Watch } from "./timeline.ts";

/**
 * Adds looks to the history. The caller holds the guard. Most calls write only the timelines, and those
 * come last: after a crash, what was filed is filed again under the same start, and replaces itself.
 */
export function saveLooks(directory: StateDirectory, looks: Look[], nowMs: number, watch?: Watch): void {
  const timelines = readTimelines(directory);
  const periods: [string, Period][] = [];
  const responses: [string, ResponseTimes][] = [];
  for (const look of looks) {
    const timeline = timelines.get(look.service) ?? newTimeline(look.atMs);
    timelines.set(look.service, timeline);
    // Another process has saved a later look. One from the future shows that the clock was set back instead.
    if (look.atMs < timeline.lookedAtMs && timeline.lookedAtMs <= nowMs) continue;
    for (const period of advance(timeline, look, watch)) periods.push([look.service, period]);
  }

  const hourMs = nowMs - (nowMs % HOUR);
  for (const [service, timeline] of timelines) {
    for (const each of timeline.responses) if (each[0] < hourMs) responses.push([service, each]);
    timeline.responses = timeline.responses.filter(([fromMs]) => fromMs >= hourMs);
    if (nowMs - timeline.dueAtMs < DAY) continue;
    timelines.delete(service);
    const { open } = timeline;
    if (open) periods.push([service, open.kind === "down" ? { ...open, endedBy: "unknown" } : open]);
  }

  file(directory, "periods", periods, ({ fromMs, toMs, kind }) => [toMs, `${kind} ${fromMs}`], nowMs);
  file(directory, "responses", responses, ([fromMs]) => [fromMs, `${fromMs}`], nowMs);
  writeByService(directory, TIMELINES_FILE, timelines);
}

function file<Kind extends keyof Filed>(
  directory: StateDirectory,
  kind: Kind,
  items: [service: string, item: Filed[Kind]][],
  placeOf: (item: Filed[Kind]) => [dayMs: number, key: string],
  nowMs: number,
): void {
  const days = new Map<string, Map<string, Filed[Kind][]>>();
  for (const [service, item] of items) {
    const [dayMs, key] = placeOf(item);
    const name = dayFile(kind, dayMs);
    const day = days.get(name) ?? readByService<Filed[Kind][]>(directory, name);
    days.set(name, day);
    day.set(service, [...(day.get(service) ?? []).filter((each) => placeOf(each)[1] !== key), item]);
  }
  for (const [name, day] of days) {
    if (kind === "periods") compact([...day.values()] as Period[][]);
    writeByService(directory, name, day);
  }
  if (days.size > 0) removeExpired(directory, kind, nowMs);
}
