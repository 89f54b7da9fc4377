import type { Inventory } from "../../docker/inventory.ts";
import { isUp, membersOf } from "../../incident/selection.ts";
import type { ContainerSummary } from "../../model/container.ts";
import type { TrialStart } from "../../model/trial.ts";
import { type ComposeUp, composeCommand } from "./command.ts";
import { namedMounts, trialProject } from "./definition.ts";
import type { NextRelease } from "./obstacles.ts";
import { type Definition, literal, type Project, prerequisitesOf } from "./project.ts";

/** A release that can be tried once its image is there. */
export interface Plan {
  next: NextRelease;
  image: string;
  /** The commands of the jobs that run first, by their names. */
  jobs: Map<string, string[]>;
  start(name: string): TrialStart;
}

export interface ComposeSource {
  up: ComposeUp;
  project: Project;
  service: string;
  definition: Definition;
  image: string;
}

/** What a Compose command would make of one service. */
export async function composePlan(
  { up, project, service, definition, image }: ComposeSource,
  listed: ContainerSummary[],
  inventory: Pick<Inventory, "hasNetwork" | "hasVolume" | "locate">,
): Promise<Plan> {
  const members = (name: string): ContainerSummary[] =>
    membersOf({ kind: "compose", project: project.name, service: name }, listed);
  const mounts = namedMounts(project, definition);
  const networks = Object.keys(definition.networks).map((key) => project.networks[key]?.name ?? key);
  const found = await Promise.all([
    ...networks.map(async (name) => ((await inventory.hasNetwork(name)) ? [name] : [])),
    ...mounts.map(async ({ type, source }) =>
      type === "volume" && (await inventory.hasVolume(source)) ? [source] : [],
    ),
  ]);
  const existing = found.flat();
  const lenders = definition.volumes_from
    .filter((from) => !from.endsWith(":ro"))
    .map((from) => from.split(":"))
    .flatMap(([first = "", second]) =>
      first === "container" ? listed.filter(({ name }) => name === second) : members(first),
    );

  const prerequisites = prerequisitesOf(project, service);
  const jobs = prerequisites.filter(({ isJob }) => isJob && !up.noDeps).map(({ name }) => name);
  const settings = JSON.stringify([definition.environment, definition.command, definition.entrypoint]);
  const next: NextRelease = {
    labels: Object.fromEntries(
      Object.entries(definition.labels).map(([key, value]) => [key, literal(value)]),
    ),
    variables: definition.environment,
    networkMode: definition.network_mode,
    boundAddresses: namedIn(
      settings,
      Object.values(definition.networks).flatMap((each) =>
        [each?.ipv4_address ?? [], each?.ipv6_address ?? []].flat(),
      ),
    ),
    ports: definition.ports,
    writes: [...(await inventory.locate(mounts)), ...lenders.flatMap(({ writes = [] }) => writes)],
    hasDevices: definition.devices.length > 0,
    jobs: [...jobs, ...(definition.pre_start?.length ? ["its pre_start hook"] : [])],
    absent: [
      ...(up.noDeps ? [] : absentNeeds(project, service, settings, members)),
      ...networks.filter((name) => !existing.includes(name)).map((name) => `the network ${name}`),
    ],
  };
  const run = (job: string): string[] =>
    composeCommand(up, "run", "--rm", "--no-deps", "-T", "--interactive=false", job);
  return {
    next,
    image,
    jobs: new Map(jobs.map((job) => [job, run(job)])),
    start: (name) => ({
      argv: [
        ...up.program,
        ...up.variables,
        `--project-name=${name}`,
        "--file=-",
        "--ansi=never",
        "up",
        "--detach",
      ],
      input: JSON.stringify(
        trialProject(
          project,
          definition,
          { name, image },
          { existing, containerOf: (other) => members(other)[0]?.name },
        ),
      ),
    }),
  };
}

/** The services that it depends on and that do not run, and the new ones that its settings name as a host. */
function absentNeeds(
  project: Project,
  service: string,
  settings: string,
  members: (name: string) => ContainerSummary[],
): string[] {
  const declared = prerequisitesOf(project, service);
  const others = Object.keys(project.services).filter((name) => !declared.some((each) => each.name === name));
  return [
    ...declared.filter(({ name, isJob }) => !isJob && !members(name).some(isUp)).map(({ name }) => name),
    ...namedIn(settings, others).filter((name) => members(name).length === 0),
  ];
}

/** Those of the hosts that stand in the text as a whole word. */
export function namedIn(text: string, hosts: string[]): string[] {
  return hosts.filter((host) =>
    new RegExp(`(?<![\\w.-])${host.replaceAll(".", "\\.")}(?![\\w.-])`).test(text),
  );
}
