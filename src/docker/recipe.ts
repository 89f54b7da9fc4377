import type { ContainerCreateOptions, EndpointSettings, ImageInspectInfo } from "dockerode";
import type { RestartPolicy } from "../model/container.ts";
import type { Attachment, Image, Recipe } from "../model/release.ts";
import { type InspectReply, toRestartPolicy } from "./container.ts";
import { toMounts } from "./mounts.ts";

const SHORT_ID = /^[0-9a-f]{12}$/;
// The engine refuses these for a container that has no network of its own.
const OWN_NETWORK_CONFIG = ["Hostname", "Domainname", "MacAddress", "ExposedPorts"];
const OWN_NETWORK_HOST_CONFIG = [
  "PortBindings",
  "PublishAllPorts",
  "Links",
  "Dns",
  "DnsOptions",
  "DnsSearch",
  "ExtraHosts",
];

/** `nameOf` turns a container's id into its name, which outlives a recreation. */
export function toRecipe(reply: InspectReply, nameOf: (id: string) => string): Recipe {
  const { Labels, Image: _image, Hostname, Entrypoint, ...config } = reply.Config;
  const {
    Binds: _binds,
    Mounts: _mounts,
    VolumesFrom: _borrowed,
    ContainerIDFile: _idFile,
    RestartPolicy: _policy,
    NetworkMode: mode = "default",
    AutoRemove = false,
    ...hostConfig
  } = reply.HostConfig;
  const endpoints = Object.entries(reply.NetworkSettings?.Networks ?? {});
  const named = endpoints.find(
    ([name, { NetworkID }]) => name === mode || (mode.length >= 12 && NetworkID?.startsWith(mode)),
  );
  const byName = (setting?: string): string | undefined =>
    setting?.replace(/^container:(.*)/, (_, owner) => `container:${nameOf(owner)}`);
  const shared = mode.startsWith("container:") ? byName(mode) : undefined;
  const networkMode = shared ?? named?.[0] ?? endpoints[0]?.[0] ?? mode.replace(/^default$/, "bridge");
  const generatedName =
    SHORT_ID.test(Hostname ?? "") || networkMode === "host" || hostConfig.UTSMode === "host";
  return {
    name: reply.Name.replace(/^\//, ""),
    labels: Labels ?? {},
    networkMode,
    networks: hasOwnNetwork(networkMode)
      ? endpoints.map(([name, endpoint]) => toAttachment(name, endpoint))
      : [],
    mounts: toMounts(reply),
    ports: fixedPorts(hostConfig.PortBindings ?? {}),
    restartPolicy: toRestartPolicy(reply),
    autoRemove: AutoRemove,
    // An empty entrypoint has to be said, or the image's would come back.
    config: {
      ...config,
      Hostname: generatedName ? undefined : Hostname,
      Entrypoint: Entrypoint?.length ? Entrypoint : [""],
    },
    hostConfig: { ...hostConfig, PidMode: byName(hostConfig.PidMode), IpcMode: byName(hostConfig.IpcMode) },
  };
}

export function toCreateOptions(recipe: Recipe, image: string): ContainerCreateOptions {
  const { networkMode, networks, mounts } = recipe;
  const shared = networkMode.startsWith("container:");
  const without = <T>(fields: Record<string, T>, keys: string[]): Record<string, T> =>
    Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
  const requests = mounts.map(({ request }) => request);
  // API 1.41 takes one network at creation. The others are connected before the start.
  const first = networks.find(({ network }) => network === networkMode);
  return {
    ...without(recipe.config, shared ? OWN_NETWORK_CONFIG : []),
    Image: image,
    Labels: recipe.labels,
    HostConfig: {
      ...without(
        recipe.hostConfig,
        shared ? OWN_NETWORK_HOST_CONFIG : networkMode === "host" ? ["PortBindings"] : [],
      ),
      NetworkMode: networkMode,
      // Today's data may lie where the saved release had scratch space.
      Tmpfs: without(
        { ...(recipe.hostConfig.Tmpfs as Record<string, string>) },
        mounts.map(({ target }) => target),
      ),
      // Until it has passed its checks, it must not come back with the engine.
      RestartPolicy: { Name: "no" },
      Binds: requests.filter((request) => typeof request === "string"),
      Mounts: requests.filter((request) => typeof request !== "string") as never,
    },
    NetworkingConfig: first && { EndpointsConfig: { [first.network]: toEndpoint(first) } },
  };
}

export function toEndpoint({ network, aliases, options }: Attachment): EndpointSettings {
  return network === "bridge" ? {} : { ...options, Aliases: aliases };
}

export function fromRestartPolicy({ name, maxRetries }: RestartPolicy): object {
  return { Name: name, MaximumRetryCount: maxRetries };
}

export function toImage(reply: ImageInspectInfo): Image {
  return {
    id: reply.Id,
    // Podman puts a registry before every name.
    tags: (reply.RepoTags ?? []).map((tag) => tag.replace(/^(docker\.io|localhost)\//, "")),
    digests: reply.RepoDigests ?? [],
    platform: `${reply.Os}/${reply.Architecture}`,
    labels: reply.Config?.Labels ?? undefined,
    volumes: Object.keys(reply.Config?.Volumes ?? {}),
  };
}

function hasOwnNetwork(mode: string): boolean {
  return mode !== "host" && mode !== "none" && !mode.startsWith("container:");
}

function toAttachment(
  network: string,
  { Aliases, IPAMConfig, Links, DriverOpts, GwPriority }: EndpointSettings & { GwPriority?: number },
): Attachment {
  const aliases = [...new Set<string>(Aliases ?? [])].filter((alias) => !SHORT_ID.test(alias));
  return { network, aliases, options: { IPAMConfig, Links, DriverOpts, GwPriority } };
}

function fixedPorts(
  bindings: Record<string, { HostIp?: string; HostPort?: string }[] | null>,
): Recipe["ports"] {
  return Object.entries(bindings).flatMap(([inside, outside]) => {
    const [port, protocol = "tcp"] = inside.split("/");
    return (outside ?? [])
      .filter(({ HostPort }) => Number(HostPort) > 0)
      .map(({ HostIp = "", HostPort }) => ({
        hostIp: HostIp,
        hostPort: Number(HostPort),
        containerPort: Number(port),
        protocol,
        fixed: true,
      }));
  });
}
