import { HOUR } from "../../model/time.ts";
import { isStore, proxyProgram } from "./programs.ts";
import type { Survey } from "./survey.ts";

/** `job or worker` shows signs of both, so exit code 0 ends it, while a crash is repaired. */
export type Role = "store" | "job" | "job or worker" | "worker" | "proxy" | "server";

const JOB_WORD =
  /(^|[^a-z])(migrat(e|ions?|or)|init|initiali[sz]er?|set-?up|seed(er)?|create[a-z]*|install(er)?|bootstrap|configurator|provision(er)?|collectstatic|restore|import|upgrade|flyway|liquibase)([^a-z]|$)/i;
const WORKER_WORD = /worker|consumer|queue|schedul|cron|celery|sidekiq|beat|agent|daemon|bot|watch/i;
const LONGEST_JOB_MS = HOUR;

/** `neighbours` are the other services of its Compose project. */
export function roleOf(survey: Survey, neighbours: Survey[], nowMs: number): Role {
  const { container, program, ports, awaited, unreachable } = survey;
  const name = survey.name.split("/").at(-1) ?? "";
  const answers = ports.some(({ speaks, site }) => speaks || site);
  const listens = ports.some(({ isOpen, published }) => isOpen || published);
  const mayEnd =
    !answers &&
    !isKeptUp(survey) &&
    !WORKER_WORD.test(name) &&
    nowMs - (container.startedAtMs ?? nowMs) < LONGEST_JOB_MS;
  if (awaited || (mayEnd && JOB_WORD.test(name))) return "job";
  if (mayEnd && !listens && !container.health && neighbours.some(isKeptUp)) return "job or worker";
  const numbers = ports.map(({ port }) => port);
  if (ports.some(({ speaks }) => speaks) || isStore(program, numbers)) return "store";
  // An image that serves too declares its port for its workers as well.
  if (!listens && !(unreachable && ports.length > 0)) return "worker";
  return proxyProgram(program) ? "proxy" : "server";
}

function isKeptUp({ container }: Survey): boolean {
  return ["always", "unless-stopped"].includes(container.restartPolicy.name);
}
