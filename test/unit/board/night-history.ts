import type { Look } from "../../../src/model/history.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/model/time.ts";
import type { StateDirectory } from "../../../src/store/directory.ts";
import { saveLooks } from "../../../src/store/history/save.ts";

export const API_FAULT = "unhealthy: GET http://127.0.0.1:8080/health gave 500";
export const WEB_FAULT = "https://shop.example/ does not show #checkout";

/** [how long ago, for how long, what the looks then said] */
type Spell = [agoMs: number, lengthMs: number, look: Partial<Look>, endedBy?: string];

const down = (reason: string): Partial<Look> => ({ state: "down", reason });
const OOM = down("killed, out of memory (OOM)");
const REBOOT: Spell = [15 * HOUR, 70 * MINUTE, { state: "unknown" }];
const SERVICES: Record<string, { responseMs?: number; spells: Spell[] }> = {
  api: {
    responseMs: 42,
    spells: [
      [41 * DAY, 26 * MINUTE, down("exited with code 1"), "deploy"],
      [3 * DAY, 9 * SECOND, OOM, "docker"],
      [9 * HOUR, 31 * SECOND, down("unhealthy: GET http://127.0.0.1:8080/health timed out"), "restart"],
      [12.2 * MINUTE, DAY, down(API_FAULT)],
    ],
  },
  web: { responseMs: 86, spells: [[48.5 * MINUTE, 94 * SECOND, down(WEB_FAULT), "rollback"]] },
  worker: { spells: [19, 13, 7].map((hours): Spell => [hours * HOUR, 4 * SECOND, OOM, "docker"]) },
  search: {
    responseMs: 23,
    spells: [
      [80 * MINUTE, DAY, { state: "stopped", reason: "stopped by an operator", hold: "paused: reindexing" }],
    ],
  },
  cache: { spells: [[6 * MINUTE, 4 * SECOND, down("exited with code 137"), "start"]] },
  db: {
    responseMs: 3,
    spells: [[21 * HOUR, 20 * MINUTE, { state: "down", hold: "in a maintenance window" }]],
  },
};

/** Sixty days of looks, of which the last day has one every ten minutes. */
export function writeHistory(directory: StateDirectory, nowMs: number): void {
  const steps = (count: number, stepMs: number) =>
    Array.from({ length: count }, (_, index) => index * stepMs);
  const looks = Object.entries(SERVICES).flatMap(([service, { responseMs, spells: own }]) => {
    const spells = [...own, REBOOT];
    const edges = spells.flatMap(([agoMs, lengthMs]) => [
      agoMs + 1,
      agoMs,
      agoMs - lengthMs + 1,
      agoMs - lengthMs,
    ]);
    const agos = [...new Set([...steps(60, DAY), ...steps(145, 10 * MINUTE), ...edges])].filter(
      (ms) => ms >= 0,
    );
    return agos
      .sort((a, b) => b - a)
      .map((agoMs, index): Look => {
        const atMs = nowMs - agoMs;
        const during = spells.find(([from, lengthMs]) => agoMs <= from && agoMs > from - lengthMs)?.[2];
        const by = spells.find(([from, lengthMs]) => agoMs === from - lengthMs)?.[3];
        const strain = service === "api" ? Math.max(0, 1 - agoMs / (2 * HOUR)) ** 2 * 9 : 0;
        const wobble = 1 + 0.12 * Math.sin(index * index) + 0.15 * Math.sin(index / 14);
        return {
          ...{ service, atMs, state: "up", reason: "", container: containerOf(service, agoMs, nowMs) },
          cure: by ? { by, atMs } : undefined,
          responseMs: responseMs && !during && agoMs <= DAY ? responseMs * (wobble + strain) : undefined,
          ...during,
        };
      });
  });
  saveLooks(directory, looks, nowMs, { everyMs: DAY, sinceMs: 0 });
}

function containerOf(service: string, agoMs: number, nowMs: number): Look["container"] {
  const releases: [number, string, string][] = [
    [60 * DAY, "1.40", "5d41402abc4b"],
    [4 * DAY, "1.41", "9087fd9d80ed"],
    [48.5 * MINUTE, "1.42", "c3499c272973"],
    [47.2 * MINUTE, "1.41", "9087fd9d80ed"],
  ];
  const ran = releases.slice(0, service === "web" ? 4 : 2).findLast(([sinceMs]) => sinceMs >= agoMs);
  return (
    ran && { image: `shop/${service}:${ran[1]}`, imageId: `sha256:${ran[2]}`, createdAtMs: nowMs - ran[0] }
  );
}
