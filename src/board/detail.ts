import { availabilityText, periodsSince, uptimeOf } from "../incident/uptime.ts";
import type { Period } from "../model/history.ts";
import { releaseViews } from "./deploys.ts";
import type { Facts } from "./facts.ts";
import type { Filter } from "./filter.ts";
import { type Detail, RANGES, type Range, type ReleaseView } from "./shapes.ts";
import { spanOf } from "./uptime.ts";

const MOST_PLANNED = 20;

/** What only a service's own page shows. */
export function detailOf(name: string, periods: Period[], range: Range, facts: Facts, keeps: Filter): Detail {
  const { nowMs } = facts;
  const windows = (Object.keys(RANGES) as Range[]).map((each) => {
    const { availability, outages, downMs, unknownMs } = uptimeOf(periods, nowMs - spanOf(each), nowMs);
    const watched = Math.round(100 * (1 - unknownMs / spanOf(each)));
    return { range: each, watched, availability: availabilityText(availability), outages, downMs };
  });
  const { knownGood, rejected } = facts.releasesOf(name);
  const releases: ReleaseView[] = [
    ...releaseViews(facts.timelines.get(name)?.ran ?? [], knownGood),
    ...rejected.map(({ id, atMs, reason }) => ({
      image: `release ${id}`,
      atMs,
      reason,
      marks: ["rejected"],
    })),
  ];
  const planned = periodsSince(periods, "planned", nowMs - spanOf(range))
    .map(({ fromMs, toMs, cause = "" }) => ({ fromMs, lengthMs: toMs - fromMs, cause }))
    .filter(({ cause }) => keeps(name, cause));
  return {
    windows,
    releases: releases.filter(({ image, reason, marks }) => keeps(name, image, reason, ...marks)),
    planned: planned.slice(-MOST_PLANNED).reverse(),
  };
}
