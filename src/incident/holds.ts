import { Cron } from "croner";
import type { Labelled } from "../model/container.ts";
import type { MaintenanceWindow, Policy } from "../model/policy.ts";
import type { Pause, State } from "../model/state.ts";
import { formatInstant, SECOND } from "../model/time.ts";
import { serviceNamed } from "./roster.ts";
import { selects } from "./selection.ts";

/** The pause or maintenance window that keeps heal away from a service, or, with no name, from the whole host. */
export function holdOn(
  service: string | undefined,
  policy: Policy,
  state: State,
  nowMs: number,
): string | undefined {
  const pause = pauseOn(service, state, nowMs);
  if (pause) return `paused until ${formatInstant(pause.untilMs)}${pause.reason ? `: ${pause.reason}` : ""}`;
  for (const window of policy.maintenance) {
    if (window.services && !window.services.some((name) => name === service)) continue;
    const endMs = windowEnd(window, nowMs);
    if (endMs) return `in a maintenance window until ${formatInstant(endMs)}`;
  }
  return undefined;
}

/** Another service may select the same containers. A hold on that one keeps heal away from them under every name. */
export function holdOnContainers(
  containers: Labelled[],
  policy: Policy,
  state: State,
  nowMs: number,
): string | undefined {
  const names = [
    ...state.pauses.flatMap(({ service }) => service ?? []),
    ...policy.maintenance.flatMap(({ services = [] }) => services),
  ];
  for (const name of containers.length > 0 ? names : []) {
    const hold = holdOn(name, policy, state, nowMs);
    const selector = hold && serviceNamed(policy, name)?.selector;
    if (selector && containers.some((each) => selects(selector, each))) return `${hold} (as ${name})`;
  }
  return undefined;
}

export function pauseOn(service: string | undefined, { pauses }: State, nowMs: number): Pause | undefined {
  return pauses.find((each) => nowMs < each.untilMs && (each.service ?? service) === service);
}

const lastAnswers = new WeakMap<MaintenanceWindow, { second: number; endMs?: number }>();

/** A window is open if it began within the last `for`. Cached, since every service asks and time zones are slow. */
function windowEnd(window: MaintenanceWindow, nowMs: number): number | undefined {
  const second = Math.floor(nowMs / SECOND);
  const last = lastAnswers.get(window);
  if (last?.second === second) return last.endMs;
  const beganMs = new Cron(window.cron, { timezone: window.timezone })
    .nextRun(new Date(nowMs - window.forMs))
    ?.getTime();
  const endMs = beganMs !== undefined && beganMs <= nowMs ? beganMs + window.forMs : undefined;
  lastAnswers.set(window, { second, endMs });
  return endMs;
}
