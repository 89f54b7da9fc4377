import type { ContainerSummary, Labelled } from "../model/container.ts";
import { flagOf, labelChecks, unreadLabel } from "../model/label-values.ts";
import type { Policy, Service } from "../model/policy.ts";
import type { State } from "../model/state.ts";
import { isOneOff, realName } from "./selection.ts";

export function optsOut({ labels }: Labelled): boolean {
  return flagOf(labels.heal) === false || flagOf(labels.autoheal) === false;
}

/**
 * Whether a container asks to be watched. A label that says neither yes nor no gives its `problem`: such a container is
 * reported, since somebody meant something by it, and never changed, since they may have meant no.
 */
export function optIn(
  container: ContainerSummary,
  { optInLabel: label = "autoheal", autoheal }: Policy,
  state?: State,
): { problem?: string; whileRunning?: boolean } | undefined {
  const { labels } = container;
  if (optsOut(container) || isOneOff(container)) return undefined;
  const hasIncident = state?.services.get(realName(container))?.incident !== undefined;
  if (autoheal?.onlyRunning && container.status !== "running" && !hasIncident) return undefined;
  const keys = ["heal", label === "all" ? "autoheal" : label].filter((key) => Object.hasOwn(labels, key));
  const unread = keys.find((key) => flagOf(labels[key]) === undefined);
  if (flagOf(labels.heal) || flagOf(labels[label])) return { whileRunning: autoheal?.onlyRunning };
  if (unread) return { problem: unreadLabel(unread, labels[unread] ?? "", "`true` or `false`") };
  // Nobody has asked that these keep running. One that is down counts only if it went down in heal's hands.
  const isCovered = label === "all" && (container.listedHealth !== undefined || hasIncident);
  return isCovered ? { whileRunning: true } : undefined;
}

/** Adds the checks that its containers' labels name, and what is wrong with those labels. */
export function withLabelChecks(service: Service, members: Labelled[]): Service {
  const read = members.map(({ labels }) => labelChecks(labels));
  const checks = new Map(read.flatMap(({ checks }) => checks).map((check) => [JSON.stringify(check), check]));
  const labelProblem = service.labelProblem ?? read.flatMap(({ problems }) => problems)[0];
  if (checks.size === 0 && !labelProblem) return service;
  return { ...service, direct: [...service.direct, ...checks.values()], labelProblem };
}
