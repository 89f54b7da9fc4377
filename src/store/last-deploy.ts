import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { PageResult } from "../model/page.ts";
import type { LoopReport, ServiceReport, ServiceState, Stop } from "../model/report.ts";
import type { StateDirectory } from "./directory.ts";
import { tolerating } from "./directory-errors.ts";
import { readSealed, seal } from "./sealed.ts";

const FOLDER = "last-deploy";
export const LAST_DEPLOY_FILE = `${FOLDER}/deploy.json`;
const PICTURE_NAME = /^[0-9a-f]{32}\.png$/;
const MOST_SERVICES = 12;
const MOST_PAGES = 4;
const MOST_BYTES = 12 * 1024 * 1024;

export interface DeployedPage extends Pick<PageResult, "url" | "verdict" | "detail"> {
  pictures: { caption: string; file: string }[];
}

export interface DeployedService {
  name: string;
  state: ServiceState;
  reason: string;
  pages: DeployedPage[];
}

export interface LastDeploy {
  atMs: number;
  stop: Stop;
  reason?: string;
  services: DeployedService[];
  /** How many services were left out. */
  more: number;
}

/** Replaces the deploy before it. Pictures go first, so that a reader never meets a name without its file. */
export function saveLastDeploy(directory: StateDirectory, report: LoopReport, atMs: number): void {
  const kept = new Set<string>();
  let room = MOST_BYTES;
  const keep = (caption: string, png: Buffer | undefined): DeployedPage["pictures"] => {
    if (!png || png.length > room) return [];
    room -= png.length;
    const file = `${createHash("sha256").update(png).digest("hex").slice(0, 32)}.png`;
    if (!kept.has(file)) directory.write(`${FOLDER}/${file}`, png);
    kept.add(file);
    return [{ caption, file }];
  };
  const services = report.services
    .toSorted((a, b) => interestOf(b) - interestOf(a))
    .slice(0, MOST_SERVICES)
    .map((service) => ({
      name: service.name,
      state: service.state,
      reason: service.reason,
      pages: pagesOf(service).map(({ url, verdict, detail, before, screenshot, diff }) => ({
        url,
        verdict,
        detail,
        pictures: [
          ...keep("Known good", before),
          ...keep("Deployed", screenshot),
          ...keep("Difference", diff),
        ],
      })),
    }));
  const more = report.services.length - services.length;
  const deploy: LastDeploy = { atMs, stop: report.stop, reason: report.reason, services, more };
  directory.write(LAST_DEPLOY_FILE, seal("deploy", deploy));
  for (const file of directory.list(FOLDER))
    if (PICTURE_NAME.test(file) && !kept.has(file)) directory.remove(`${FOLDER}/${file}`);
}

export function readLastDeploy(directory: StateDirectory): LastDeploy | undefined {
  return readSealed<LastDeploy>(directory, LAST_DEPLOY_FILE, "deploy");
}

export function readDeployPicture(directory: StateDirectory, file: string): Buffer | undefined {
  if (!PICTURE_NAME.test(file)) return undefined;
  return directory.explaining(() => tolerating(["ENOENT"], () => readFileSync(directory.path(FOLDER, file))));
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
