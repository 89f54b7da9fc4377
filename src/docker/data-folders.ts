import { readFileSync } from "node:fs";
import { unlessUnreadable } from "../model/unreadable.ts";

/** Where an engine on this host keeps its data. */
export interface DataFolders {
  /** Volumes, logs and settings. */
  root: string;
  /** Images, the build cache and what containers write to their own file systems. */
  images: string;
}

export interface InfoReply {
  DockerRootDir: string;
  DriverStatus?: [string, string][] | null;
  Containerd?: { Address?: string };
}

const CONTAINERD_ROOT = "/var/lib/containerd";

/** With the containerd image store the images lie under containerd's root, which the engine does not report. */
export function dataFoldersOf(
  { DockerRootDir: root, DriverStatus, Containerd }: InfoReply,
  read = (file: string): string => unlessUnreadable(() => readFileSync(file, "utf8")) ?? "",
): DataFolders {
  const usesContainerd = DriverStatus?.some(([, value]) => value === "io.containerd.snapshotter.v1");
  if (!usesContainerd) return { root, images: root };
  // A containerd that dockerd has started itself keeps its data under Docker's root.
  const isDockersOwn =
    Containerd?.Address?.endsWith("/containerd/containerd.sock") === true &&
    !/^(\/var)?\/run\/containerd\//.test(Containerd.Address);
  const images =
    mountedRoot(read("/proc/self/mountinfo"), root) ??
    (isDockersOwn ? root : (configuredRoot(read("/etc/containerd/config.toml")) ?? CONTAINERD_ROOT));
  return { root, images };
}

/** The file system of a running container names the folder that its layers come from. */
function mountedRoot(mounts: string, dockerRoot: string): string | undefined {
  const mount = mounts.split("\n").find((line) => line.split(" ")[4]?.startsWith(`${dockerRoot}/rootfs/`));
  return /upperdir=([^,]+?)\/io\.containerd\.snapshotter\./.exec(mount ?? "")?.[1];
}

/** Only the `root` above the first table is containerd's own. */
function configuredRoot(toml: string): string | undefined {
  return /^\s*root\s*=\s*["']([^"']+)["']/m.exec(toml.split(/^\s*\[/m)[0] ?? "")?.[1];
}
