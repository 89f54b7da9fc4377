import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { type DeployImages, HISTORY_MS } from "../model/history.ts";
import type { PageResult } from "../model/page.ts";
import type { LoopReport, ServiceReport, ServiceState } from "../model/report.ts";
import type { StateDirectory } from "./directory.ts";
import { tolerating } from "./directory-errors.ts";
import { readSealed, seal } from "./sealed.ts";

const FOLDER = "last-deploy";
export const LAST_DEPLOY_FILE = `${FOLDER}/deploy.json`;
const PICTURE_NAME = /^[0-9a-f]{32}\.png$/;
const MOST_SERVICES = 500;
const MOST_PAGES = 4;
const MOST_BYTES_OF_DEPLOY = 12 * 1024 * 1024;
const MOST_BYTES = 4 * MOST_BYTES_OF_DEPLOY;

export interface DeployedPage extends Pick<PageResult, "url" | "verdict" | "detail"> {
  pictures: { caption: string; file: string }[];
}

/** The latest deploy that checked a service. */
export interface DeployedService {
  name: string;
  atMs: number;
  state: ServiceState;
  reason: string;
  /** What went wrong with the deploy as a whole, such as its command. */
  failure?: string;
  images?: DeployImages;
  pages: DeployedPage[];
}

/** A file that holds only one deploy has its time at the top. */
interface Stored {
  atMs: number;
  services: (Omit<DeployedService, "atMs"> & { atMs?: number })[];
}

/** Replaces the verdicts of the services that it checked. Pictures go first, so that a reader never meets a name without its file. */
export function saveLastDeploy(
  directory: StateDirectory,
  report: LoopReport,
  atMs: number,
  images?: Map<string, DeployImages>,
): void {
  directory.guarded(() => {
    const keep = pictureKeeper(directory);
    const checked = report.services
      .toSorted((a, b) => interestOf(b) - interestOf(a))
      .map(
        (service): DeployedService => ({
          ...{ name: service.name, atMs, state: service.state, reason: service.reason },
          failure: report.stop === "goal-met" ? undefined : report.reason,
          images: images?.get(service.name),
          pages: pagesOf(service).map(({ url, verdict, detail, before, screenshot, diff }) => ({
            ...{ url, verdict, detail },
            pictures: [
              ...keep("Known good", before),
              ...keep("Deployed", screenshot),
              ...keep("Difference", diff),
            ],
          })),
        }),
      );
    const names = new Set(checked.map(({ name }) => name));
    const earlier = readLastDeploys(directory).filter(
      (each) => !names.has(each.name) && atMs - each.atMs < HISTORY_MS,
    );
    const services = [...checked, ...earlier].slice(0, MOST_SERVICES);
    const kept = dropOldestPictures(directory, services);
    directory.write(LAST_DEPLOY_FILE, seal("deploy", { atMs, services }));
    for (const file of directory.list(FOLDER))
      if (PICTURE_NAME.test(file) && !kept.has(file)) directory.remove(`${FOLDER}/${file}`);
  });
}

/** One for each service, newest first. */
export function readLastDeploys(directory: StateDirectory): DeployedService[] {
  const stored = readSealed<Stored>(directory, LAST_DEPLOY_FILE, "deploy");
  return stored?.services.map((service) => ({ ...service, atMs: service.atMs ?? stored.atMs })) ?? [];
}

export function readDeployPicture(directory: StateDirectory, file: string): Buffer | undefined {
  if (!PICTURE_NAME.test(file)) return undefined;
  return directory.explaining(() => tolerating(["ENOENT"], () => readFileSync(directory.path(FOLDER, file))));
}

function pictureKeeper(
  directory: StateDirectory,
): (caption: string, png?: Buffer) => DeployedPage["pictures"] {
  let room = MOST_BYTES_OF_DEPLOY;
  return (caption, png) => {
    if (!png || png.length > room) return [];
    room -= png.length;
    const file = `${createHash("sha256").update(png).digest("hex").slice(0, 32)}.png`;
    directory.write(`${FOLDER}/${file}`, png);
    return [{ caption, file }];
  };
}

/** Gives the files that stay. */
function dropOldestPictures(directory: StateDirectory, newestFirst: DeployedService[]): Set<string> {
  const kept = new Set<string>();
  let bytes = 0;
  for (const page of newestFirst.flatMap(({ pages }) => pages)) {
    for (const { file } of page.pictures)
      bytes += statSync(directory.path(FOLDER, file), { throwIfNoEntry: false })?.size ?? 0;
    if (bytes > MOST_BYTES) page.pictures = [];
    for (const { file } of page.pictures) kept.add(file);
  }
  return kept;
}

function interestOf(service: ServiceReport): number {
  return (service.state === "healthy" ? 0 : 2) + Math.sign(pagesOf(service).length);
}

/** After a rollback the last round shows the known-good release, so the last failure shows what was deployed. */
function pagesOf({ state, iterations = [] }: ServiceReport): PageResult[] {
  const rounds = iterations.map(({ pages }) => pages).filter((pages) => pages.length > 0);
  const failed = rounds.findLast((pages) => pages.some(({ verdict }) => verdict === "fail"));
  return ((state === "emergency" ? failed : rounds.at(-1)) ?? [])
    .toSorted((a, b) => Number(a.verdict === "pass") - Number(b.verdict === "pass"))
    .slice(0, MOST_PAGES);
}
