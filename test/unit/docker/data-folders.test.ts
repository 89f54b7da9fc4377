import { expect, test } from "vitest";
import { dataFoldersOf } from "../../../src/docker/data-folders.ts";

const CLASSIC = { DockerRootDir: "/data/docker", DriverStatus: [["Backing Filesystem", "extfs"]] };
const store = (Address?: string) => ({
  DockerRootDir: "/data/docker",
  DriverStatus: [["driver-type", "io.containerd.snapshotter.v1"]],
  Containerd: Address && { Address },
});
const SYSTEM = store("/run/containerd/containerd.sock");
const mount = (at: string, root: string) => ({
  "/proc/self/mountinfo": `70 29 0:45 / ${at} rw - overlay overlay rw,lowerdir=1/fs,upperdir=${root}/io.containerd.snapshotter.v1.overlayfs/snapshots/2/fs,workdir=w\n`,
});
const config = (text: string) => ({ "/etc/containerd/config.toml": text });

test.each([
  ["Docker's own store", CLASSIC, config('root = "/big"'), "/data/docker"],
  ["an engine that gives no driver status", { ...CLASSIC, DriverStatus: null }, {}, "/data/docker"],
  ["the system's containerd", SYSTEM, {}, "/var/lib/containerd"],
  ["an engine too old to name its containerd", store(), {}, "/var/lib/containerd"],
  [
    "a containerd that dockerd started",
    store("/var/run/docker/containerd/containerd.sock"),
    {},
    "/data/docker",
  ],
  ["a configured root", SYSTEM, config("version = 3\r\n  root = '/big disk' # moved\r\n"), "/big disk"],
  [
    "a root in a comment or a table",
    SYSTEM,
    config('#root = "/a"\n[grpc]\nroot = "/b"'),
    "/var/lib/containerd",
  ],
  ["a running container", SYSTEM, mount("/data/docker/rootfs/overlayfs/ab", "/flag"), "/flag"],
  ["another engine's container", SYSTEM, mount("/run/k3s/rootfs", "/k3s"), "/var/lib/containerd"],
])("the images' folder with %s", (_, info, files, images) => {
  expect(dataFoldersOf(info, (file) => files[file] ?? "")).toEqual({ root: "/data/docker", images });
});
