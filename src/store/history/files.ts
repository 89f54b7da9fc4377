import { HISTORY_MS, type Period, type ResponseTimes } from "../../model/history.ts";
import { DAY } from "../../model/time.ts";
import type { StateDirectory } from "../directory.ts";
import { seal, unseal } from "../sealed.ts";
import type { Timeline } from "./timeline.ts";

const FOLDER = "history";
export const TIMELINES_FILE = `${FOLDER}/now.json`;
export const RESPONSES_KEPT_MS = 7 * DAY;

/** What has ended is filed by service, in one file for each kind and each day in UTC. */
export interface Filed {
  periods: Period;
  responses: ResponseTimes;
}

const KEPT_MS: Record<keyof Filed, number> = { periods: HISTORY_MS, responses: RESPONSES_KEPT_MS };

export function dayFile(kind: keyof Filed, atMs: number): string {
  return `${FOLDER}/${kind}-${new Date(atMs).toISOString().slice(0, 10)}.json`;
}

/** The files that may hold something that ended at `sinceMs` or later, oldest first. */
export function dayFilesSince(directory: StateDirectory, kind: keyof Filed, sinceMs: number): string[] {
  const first = dayFile(kind, sinceMs);
  return filesOf(directory, kind).filter((file) => file >= first && file.endsWith(".json"));
}

export function removeExpired(directory: StateDirectory, kind: keyof Filed, nowMs: number): void {
  const first = dayFile(kind, nowMs - KEPT_MS[kind]);
  for (const file of filesOf(directory, kind)) if (file < first) directory.remove(file);
}

/** A damaged file reads as empty, so its time counts as not watched. */
export function readByService<T>(directory: StateDirectory, file: string): Map<string, T> {
  return new Map(unseal<[string, T][]>("history", directory.read(file) ?? "", directory.path(file)));
}

export function writeByService<T>(directory: StateDirectory, file: string, values: Map<string, T>): void {
  directory.write(file, seal("history", [...values]));
}

export function readTimelines(directory: StateDirectory): Map<string, Timeline> {
  return readByService(directory, TIMELINES_FILE);
}

function filesOf(directory: StateDirectory, kind: keyof Filed): string[] {
  return directory
    .list(FOLDER)
    .filter((name) => name.startsWith(`${kind}-`))
    .map((name) => `${FOLDER}/${name}`);
}
