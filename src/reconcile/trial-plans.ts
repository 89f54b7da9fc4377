import { isComposeReplica } from "../incident/selection.ts";
import type { Container, ContainerSummary } from "../model/container.ts";
import { COMPOSE_CONFIG_HASH, COMPOSE_PROJECT, COMPOSE_SERVICE } from "../model/labels.ts";
import { oneLine } from "../model/text.ts";
import { type ComposeUp, composeUpOf, parseComposeUp } from "../releases/trial/command.ts";
import { type ComposeSource, composePlan, type Plan } from "../releases/trial/compose-release.ts";
import { imagePlan } from "../releases/trial/image-release.ts";
import { imageNameOf, type Project, prerequisitesOf, readProject } from "../releases/trial/project.ts";
import type { Run } from "./run.ts";

/** What is to be tried: what a deploy command would start, or else what the service's files say now. */
export interface TrialRequest {
  command?: string[];
  /** In place of the configured one. */
  image?: string;
}

export interface Planned extends Plan {
  /** Unset for a container that Compose did not make. */
  source?: ComposeSource;
  /** With the same image too, the deploy would leave the container as it is. */
  sameSettings(container: Container): boolean;
  /** The services that it depends on and whose settings the deploy changes too. */
  changedNeeds: string[];
}

/** Finds out what the next release of each service is. Compose is asked once for each command. */
export class TrialPlanner {
  private readonly projects = new Map<string, Promise<Project | string>>();

  constructor(
    private readonly run: Pick<Run, "ports" | "signal">,
    private readonly request: TrialRequest,
    private readonly listed: ContainerSummary[],
  ) {}

  /** Gives the reason if there is none. */
  async plan(live: Container): Promise<Planned | string> {
    const { command, image } = this.request;
    const service = live.labels[COMPOSE_SERVICE] ?? "";
    if (!command && !isComposeReplica(live)) {
      const plan = await imagePlan(live, image ?? live.imageName, this.listed, this.run.ports.inventory);
      return { ...plan, sameSettings: () => true, changedNeeds: [] };
    }
    const up = command ? parseComposeUp(command) : composeUpOf(live.labels, service);
    if (typeof up === "string") return up;
    const project = await this.read(up);
    if (typeof project === "string") return oneLine(this.run.ports.scrub(project), 400);
    const definition = project.services[service];
    const isLeftOut = up.noDeps && up.services.length > 0 && !up.services.includes(service);
    if (!definition || isLeftOut || !isComposeReplica(live) || live.labels[COMPOSE_PROJECT] !== project.name)
      return `the command does not deploy ${live.name}`;

    const source = { up, project, service, definition, image: image ?? imageNameOf(project, service) };
    const differs = ({ labels }: ContainerSummary): boolean =>
      labels[COMPOSE_CONFIG_HASH] !== project.hashes[labels[COMPOSE_SERVICE] ?? ""];
    const changed = this.listed
      .filter(
        (each) => each.labels[COMPOSE_PROJECT] === project.name && isComposeReplica(each) && differs(each),
      )
      .map(({ labels }) => labels[COMPOSE_SERVICE]);
    return {
      ...(await composePlan(source, this.listed, this.run.ports.inventory)),
      source,
      sameSettings: (container) => !up.forced && !differs(container),
      changedNeeds: prerequisitesOf(project, service)
        .filter(({ name, isJob }) => !isJob && !up.noDeps && name in project.hashes && changed.includes(name))
        .map(({ name }) => name),
    };
  }

  private read(up: ComposeUp): Promise<Project | string> {
    const key = JSON.stringify(up);
    const project = this.projects.get(key) ?? readProject(up, this.run.signal);
    this.projects.set(key, project);
    return project;
  }
}
