import type { ContainerSummary } from "../model/container.ts";
import { COMPOSE_PROJECT, COMPOSE_SERVICE } from "../model/labels.ts";
import type { Policy, Service } from "../model/policy.ts";
import type { State } from "../model/state.ts";
import { optsOut } from "./opt-in.ts";
import { membersOf } from "./selection.ts";

/** The service that `projects` makes of the name PROJECT/SERVICE, if it covers that. */
export function projectService({ projects }: Pick<Policy, "projects">, name: string): Service | undefined {
  const [, project = "", service = ""] = /^([^/]+)\/([^/]+)$/.exec(name) ?? [];
  const template = projects.find((each) => each.name === project);
  return template && { ...template, name, selector: { kind: "compose", project, service } };
}

/**
 * The services of the policy's projects. One whose containers are gone may have left the Compose file, so it
 * stays only where an emergency container may take its place.
 */
export function projectServices(policy: Policy, listed: ContainerSummary[], state?: State): Service[] {
  if (policy.projects.length === 0) return [];
  const present = listed.flatMap(({ labels }) =>
    labels[COMPOSE_PROJECT] ? [`${labels[COMPOSE_PROJECT]}/${labels[COMPOSE_SERVICE] ?? ""}`] : [],
  );
  return [...new Set([...present, ...(state?.services.keys() ?? [])])]
    .sort()
    .flatMap((name) => projectService(policy, name) ?? [])
    .filter(({ name, selector, allow }) => {
      const members = membersOf(selector, listed);
      if (members.length > 0) return !members.some(optsOut);
      return state?.services.has(name) && allow.some(({ action }) => action === "emergency");
    });
}

/** What the policy says of its services and of its projects, for questions that need no container. */
export function declared({ services, projects }: Pick<Policy, "services" | "projects">): Policy["projects"] {
  return [...services, ...projects];
}

/** Whether the containers bring services whose names the policy does not hold. */
export function findsServices({ labelled, projects }: Pick<Policy, "labelled" | "projects">): boolean {
  return labelled || projects.length > 0;
}
