import { posix } from "node:path";
import type { ContainerInfo, ContainerInspectInfo } from "dockerode";
import type { Mount } from "../model/container.ts";
import type { MountSource } from "./data-locations.ts";

export function listedMounts({ Mounts }: ContainerInfo): MountSource[] {
  return (Mounts ?? []).map(({ Type: type, Name = "", Source, RW }) => ({
    type,
    source: type === "volume" ? Name : Source,
    writable: RW,
  }));
}

/** Anonymous and borrowed volumes show only among the top-level mounts, and options only in the requests. */
export function toMounts({ Mounts, HostConfig }: ContainerInspectInfo): Mount[] {
  const same = (a = "", b = ""): boolean => posix.resolve("/", a) === posix.resolve("/", b);
  return (Mounts ?? [])
    .flatMap(({ Type: type, Name, Source, Destination: target, RW }): Mount[] => {
      const source = type === "volume" ? (Name ?? "") : Source;
      const bind = HostConfig.Binds?.find((each) => same(each.split(":")[1], target));
      const asked = HostConfig.Mounts?.find((each) => same(each.Target, target));
      // What `--tmpfs` made is replayed with the rest of the configuration.
      if (type === "tmpfs" && !asked) return [];
      const plain = { Type: type, Source: source, Target: target, ReadOnly: !RW };
      const request = bind ?? (asked ? { ...asked, Source: asked.Source || source } : plain);
      return [{ type, source, target, writable: RW, request }];
    })
    .sort((a, b) => a.target.localeCompare(b.target));
}
