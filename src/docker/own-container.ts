import { existsSync, readFileSync } from "node:fs";
import { hostname } from "node:os";

/** Ids, or beginnings of ids, of the container that this process runs in. Empty on a host. */
export function ownContainerIds(): string[] {
  const read = (file: string): string => (existsSync(file) ? readFileSync(file, "utf8") : "");
  return containerIdsIn(read("/proc/self/cgroup"), read("/proc/self/mountinfo"), hostname());
}

/** No one source is always there: cgroup v2 hides the id, and a hostname can be set. */
export function containerIdsIn(cgroups: string, mounts: string, host: string): string[] {
  const fromCgroup = /[/-]([0-9a-f]{64})(?:\.scope)?$/m.exec(cgroups)?.[1];
  const fromMount = /\/([0-9a-f]{64})\/(?:userdata\/)?hostname \/etc\/hostname /.exec(mounts)?.[1];
  const fromHostname = /^[0-9a-f]{12}$/.test(host) ? host : undefined;
  return [fromCgroup, fromMount, fromHostname].filter((id) => id !== undefined);
}
