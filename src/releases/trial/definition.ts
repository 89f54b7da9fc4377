import type { Mount } from "../../model/container.ts";
import { COMPOSE_PROJECT, COMPOSE_SERVICE, ROLE } from "../../model/labels.ts";
import type { Recipe } from "../../model/release.ts";
import { type Definition, literal, type Project } from "./project.ts";

/**
 * A trial has none of its service's labels, by which proxies route and tools choose containers. These overrule
 * what its image carries, and Traefik's default of routing to every container.
 */
const LABELS = { [ROLE]: "trial", heal: "false", autoheal: "false", "traefik.enable": "false" };
/** nginx-proxy routes by these, and its companion orders certificates. */
const ROUTING_VARIABLE = /^(VIRTUAL_HOST(_MULTIPORTS)?|LETSENCRYPT_HOST|ACME_HOST)(=|$)/;
/** What would draw traffic, clash with the live container, or start more than this one container. */
const LEFT_OUT = [
  ...["ports", "hostname", "mac_address", "label_file", "env_file", "scale", "restart", "profiles"],
  ...["depends_on", "links", "build", "develop", "pre_stop"],
];
const LEFT_OUT_OF_NETWORK = ["aliases", "ipv4_address", "ipv6_address", "link_local_ips", "mac_address"];

export interface Surroundings {
  /** The names of the project's networks and volumes that the engine has. */
  existing: string[];
  /** The name of a container of another service of the project. */
  containerOf(service: string): string | undefined;
}

/**
 * A Compose project with the trial as its one service. Under a name of its own, it gets no alias of the live
 * service, and Compose neither counts it as a replica nor touches anything of the live project.
 */
export function trialProject(
  project: Project,
  definition: Definition,
  { name, image }: { name: string; image: string },
  { existing, containerOf }: Surroundings,
): object {
  const borrowed = (all: Project["networks"]): Record<string, object> =>
    Object.fromEntries(
      Object.entries(all).flatMap(([key, each]) =>
        existing.includes(each.name) ? [[key, { name: each.name, external: true }]] : [],
      ),
    );
  const [networks, volumes] = [borrowed(project.networks), borrowed(project.volumes)];
  const byContainer = (mode: string | undefined): string | undefined =>
    mode?.replace(/^service:([^:]+)/, (_, service) => `container:${containerOf(service)}`);
  const service = {
    ...without(definition, LEFT_OUT),
    image,
    pull_policy: "never",
    container_name: name,
    labels: LABELS,
    environment: Object.fromEntries(
      Object.entries(definition.environment).filter(([key]) => !ROUTING_VARIABLE.test(key)),
    ),
    networks: definition.network_mode
      ? undefined
      : Object.fromEntries(
          Object.entries(definition.networks).map(([key, options]) => [
            key,
            without(options ?? {}, LEFT_OUT_OF_NETWORK),
          ]),
        ),
    // A volume that the deploy has yet to make would be empty, and so is an anonymous one.
    volumes: definition.volumes.map((mount) =>
      mount.type === "volume" && !volumes[mount.source ?? ""]
        ? { type: "volume", target: mount.target }
        : mount,
    ),
    volumes_from: definition.volumes_from.map((from) =>
      from.startsWith("container:") ? from : byContainer(`service:${from}`),
    ),
    external_links: [
      ...definition.external_links,
      ...definition.links
        .map((link) => link.split(":"))
        .map(([to = "", alias = to]) => `${containerOf(to)}:${alias}`),
    ],
    ipc: byContainer(definition.ipc),
    pid: byContainer(definition.pid),
    deploy: definition.deploy && without(definition.deploy, ["replicas", "mode", "restart_policy", "labels"]),
  };
  const { configs, secrets, models } = project;
  return { name, services: { [name]: service }, networks, volumes, configs, secrets, models };
}

/** The mounts of a definition that others can have too. */
export function namedMounts({ volumes }: Project, definition: Definition): Mount[] {
  return definition.volumes.flatMap(({ type, source, target, read_only }) => {
    if (!source) return [];
    const name = type === "volume" ? (volumes[source]?.name ?? source) : source;
    return [{ type, source: literal(name), target, writable: !read_only, request: "" }];
  });
}

/** The same, for a container that Compose did not make. `mounts` leaves out its anonymous volumes. */
export function trialRecipe(recipe: Recipe, mounts: Mount[]): Recipe {
  const { config, hostConfig, networks } = recipe;
  const variables = (config.Env ?? []) as string[];
  const anonymous = recipe.mounts.filter((each) => !mounts.includes(each));
  return {
    ...recipe,
    labels: { ...LABELS, [COMPOSE_PROJECT]: "", [COMPOSE_SERVICE]: "" },
    mounts,
    ports: [],
    networks: networks.map((each) => ({
      ...each,
      aliases: [],
      options: without(each.options, ["IPAMConfig"]),
    })),
    config: {
      ...without(config, ["Hostname", "MacAddress"]),
      Env: variables.filter((each) => !ROUTING_VARIABLE.test(each)),
      Volumes: Object.fromEntries(anonymous.map(({ target }) => [target, {}])),
    },
    hostConfig: without(hostConfig, ["PortBindings", "PublishAllPorts"]),
  };
}

function without(fields: object, keys: string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
}
