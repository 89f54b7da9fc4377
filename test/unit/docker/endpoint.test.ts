import { expect, test } from "vitest";
import { findEndpoint } from "../../../src/docker/endpoint.ts";
import { containerIdsIn } from "../../../src/docker/own-container.ts";

const BARE = { DOCKER_CONFIG: "/nonexistent", XDG_RUNTIME_DIR: "/run/user/7" };

test.each([
  ["the system socket first", {}, () => true, { socketPath: "/var/run/docker.sock" }],
  [
    "else the rootless one",
    {},
    (path) => path.startsWith("/run/user"),
    { socketPath: "/run/user/7/docker.sock" },
  ],
  [
    "plain TCP on Docker's port",
    { DOCKER_HOST: "tcp://proxy" },
    undefined,
    { host: "proxy", port: 2375, tls: undefined },
  ],
  [
    "TLS on its own",
    { DOCKER_HOST: "tcp://[::1]", DOCKER_TLS_VERIFY: "1" },
    undefined,
    { host: "::1", port: 2376, tls: { rejectUnauthorized: true } },
  ],
  ["autoheal's path", { DOCKER_SOCK: "/host/docker.sock" }, undefined, { socketPath: "/host/docker.sock" }],
  [
    "autoheal's TCP address, which has no TLS on any port",
    { DOCKER_SOCK: "tcp://proxy:2376" },
    undefined,
    { host: "proxy", port: 2376, tls: undefined },
  ],
  [
    "autoheal's TLS address",
    { DOCKER_SOCK: "tcps://engine" },
    undefined,
    { host: "engine", port: 443, tls: { rejectUnauthorized: true } },
  ],
  [
    "DOCKER_HOST before DOCKER_SOCK",
    { DOCKER_HOST: "tcp://proxy", DOCKER_SOCK: "/host/docker.sock" },
    undefined,
    { host: "proxy" },
  ],
])("the engine is found at %s", (_, env, exists, expected) => {
  expect(findEndpoint({ ...BARE, ...env }, exists)).toMatchObject(expected);
});

test.each([
  [{ DOCKER_HOST: "ssh://root@box" }, /run heal on that host/],
  [{ DOCKER_HOST: "ftp://box" }, /tcp:\/\/HOST:PORT/],
  [{ DOCKER_SOCK: "ftp://box" }, /DOCKER_SOCK is not/],
  [{ DOCKER_HOST: "tcp://box:2376", DOCKER_CERT_PATH: "/dev/null" }, /Cannot read \/dev\/null\/ca.pem/],
  [{ DOCKER_CONTEXT: "gone" }, /docker context use/],
])("%j is refused with its cure", (env, cure) => {
  expect(() => findEndpoint({ ...BARE, ...env })).toThrow(cure);
});

const ID = "ab".repeat(32);

test.each([
  ["cgroup v1", `4:memory:/docker/${ID}\n`, "", "box", [ID]],
  [
    "cgroup v2",
    "0::/\n",
    `1 2 8:1 /var/lib/docker/containers/${ID}/hostname /etc/hostname rw - ext4\n`,
    "box",
    [ID],
  ],
  [
    "a host that runs containers",
    "0::/user.slice\n",
    `1 2 0:5 / /var/lib/docker/containers/${ID}/mounts/shm rw\n`,
    "box",
    [],
  ],
])("heal's own container under %s", (_, cgroups, mounts, host, expected) => {
  expect(containerIdsIn(cgroups, mounts, host)).toEqual(expected);
});
