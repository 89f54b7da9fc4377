import { isComposeReplica, membersOf } from "../incident/selection.ts";
import type { Container, ContainerSummary } from "../model/container.ts";
import {
  COMPOSE_CONFIG_HASH,
  COMPOSE_DEPENDS_ON,
  COMPOSE_PROJECT,
  COMPOSE_SERVICE,
} from "../model/labels.ts";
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
  /** Unset where the live container's own settings are used. */
  source?: ComposeSource;
  /** With the same image too, the deploy would leave the container as it is. */
  sameSettings(container: Container): boolean;
  /** The services that it depends on and that the deploy changes too. */
  changedNeeds(): Promise<string[]>;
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
    if (command) return this.fromCompose(live, parseComposeUp(command));
    if (!isComposeReplica(live)) return this.fromImage(live, image ?? live.imageName);
    const inferred = (...program: string[]): Promise<Planned | string> =>
      this.fromCompose(live, composeUpOf(live.labels, live.labels[COMPOSE_SERVICE] ?? "", program));
    const plugin = await inferred("docker", "compose");
    if (typeof plugin !== "string") return plugin;
    const standalone = await inferred("docker-compose");
    if (typeof standalone !== "string") return standalone;
    // Without its files, the live container's settings will do for another image, but give no job to run.
    const awaitsJob = live.labels[COMPOSE_DEPENDS_ON]?.includes("service_completed_successfully");
    return image && !awaitsJob ? this.fromImage(live, image) : plugin;
  }

  private async fromImage(live: Container, image: string): Promise<Planned> {
    const plan = await imagePlan(live, image, this.listed, this.run.ports.inventory);
    return { ...plan, sameSettings: () => true, changedNeeds: async () => [] };
  }

  private async fromCompose(live: Container, up: ComposeUp | string): Promise<Planned | string> {
    const { image } = this.request;
    const service = live.labels[COMPOSE_SERVICE] ?? "";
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
    const isChanged = async (name: string): Promise<boolean> => {
      const next = await this.run.ports.inventory.image(imageNameOf(project, name));
      const isBuilt = up.build === "always" && !!project.services[name]?.build;
      return membersOf({ kind: "compose", project: project.name, service: name }, this.listed).some(
        (each) => isBuilt || each.imageId !== next?.id || (name in project.hashes && differs(each)),
      );
    };
    const needs =
      up.noDeps || up.inferred ? [] : prerequisitesOf(project, service).filter(({ isJob }) => !isJob);
    return {
      ...(await composePlan(source, this.listed, this.run.ports.inventory)),
      source,
      sameSettings: (container) => !up.forced && !differs(container),
      changedNeeds: async () =>
        (await Promise.all(needs.map(async ({ name }) => ((await isChanged(name)) ? [name] : [])))).flat(),
    };
  }

  private read(up: ComposeUp): Promise<Project | string> {
    const key = JSON.stringify(up);
    const project = this.projects.get(key) ?? readProject(up, this.run.signal);
    this.projects.set(key, project);
    return project;
  }
}
