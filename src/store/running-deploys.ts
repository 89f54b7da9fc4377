import type { ProcessIdentity } from "../model/process.ts";
import { HOUR } from "../model/time.ts";
import type { StateDirectory } from "./directory.ts";
import { identifySelf, liveness } from "./process.ts";
import { readSealed, seal } from "./sealed.ts";

export const RUNNING_DEPLOYS_FOLDER = "deploying";
/** The death of a process in another container cannot be seen. */
const LONGEST_UNSEEN_MS = HOUR;

export interface RunningDeploy {
  /** None: every service. */
  services: string[];
  startedAtMs: number;
  process: ProcessIdentity;
}

/** Shows this process's deploy on the board, until the returned function is called or the process dies. */
export function announceDeploy(directory: StateDirectory, services: string[], nowMs: number): () => void {
  for (const [file, deploy] of storedDeploys(directory))
    if (!isRunning(deploy, nowMs)) directory.remove(file);
  const process = identifySelf();
  const file = `${RUNNING_DEPLOYS_FOLDER}/${process.pid}-${process.startTicks}.json`;
  directory.write(file, seal("deploy", { services, startedAtMs: nowMs, process }));
  return () => directory.remove(file);
}

export function runningDeploys(directory: StateDirectory, nowMs: number): RunningDeploy[] {
  return storedDeploys(directory).flatMap(([, deploy]) => (deploy && isRunning(deploy, nowMs) ? deploy : []));
}

function storedDeploys(directory: StateDirectory): [string, RunningDeploy | undefined][] {
  return directory
    .list(RUNNING_DEPLOYS_FOLDER)
    .map((name) => `${RUNNING_DEPLOYS_FOLDER}/${name}`)
    .map((file) => [file, readSealed<RunningDeploy>(directory, file, "deploy")]);
}

function isRunning(deploy: RunningDeploy | undefined, nowMs: number): boolean {
  const life = deploy ? liveness(deploy.process) : "dead";
  return life === "alive" || (life === "foreign" && nowMs - (deploy?.startedAtMs ?? 0) < LONGEST_UNSEEN_MS);
}
