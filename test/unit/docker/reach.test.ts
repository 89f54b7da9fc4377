import { expect, test } from "vitest";
import { shareAddresses, toAddresses, toLostNetwork } from "../../../src/docker/addresses.ts";
import { reachOf } from "../../../src/docker/reach.ts";
import { containerOf } from "../../support/facts.ts";

const front = { network: "front", networkId: "0123456789abcdef", ip: "172.18.0.2", gateway: "172.18.0.1" };
const host = toAddresses("host", {})[0];
const bridge = (name: string) => [{ name, ip: "172.18.0.1" }];

test.each([
  ["the engine's host", front, { interfaces: bridge("docker0") }, "172.18.0.2"],
  [
    "an internal network",
    { ...front, gateway: undefined },
    { interfaces: bridge("br-0123456789ab") },
    "172.18.0.2",
  ],
  ["the host's network", host, {}, "127.0.0.1"],
  [
    "a container on the same network",
    front,
    { engine: "elsewhere", joined: [front.networkId] },
    "172.18.0.2",
  ],
  [
    "a container on the host's network",
    front,
    { joined: ["host"], interfaces: bridge("docker0") },
    "172.18.0.2",
  ],
  [
    "a container on another network",
    front,
    { joined: ["other"] },
    "own container is not on its network (front)",
  ],
  ["a container, for the host's loopback", host, { joined: ["other"] }, "own container"],
  ["a macvlan", front, { interfaces: [{ name: "eth0", ip: "172.18.0.9" }] }, "no interface"],
  [
    "a rootless engine beside a rootful one",
    front,
    { engine: "rootless", interfaces: bridge("docker0") },
    "rootless",
  ],
  [
    "a remote engine with the same subnet",
    front,
    { engine: "elsewhere", interfaces: bridge("docker0") },
    "another machine",
  ],
  ["a remote engine's host network", host, { engine: "elsewhere" }, "another machine"],
])("reach with %s", (_, address, position, expected) => {
  const reach = reachOf({ addresses: [address] }, { engine: "here", interfaces: [], ...position });
  expect(reach.problem ?? reach.ips[0]).toContain(expected);
});

test("a container inside another's network has that one's addresses, and none once it is gone", () => {
  const listed = [
    containerOf({ name: "vpn", id: "a".repeat(64), addresses: [front] }),
    containerOf({ name: "client", networkOwner: "a".repeat(64) }),
    containerOf({ name: "nested", networkOwner: "client" }),
    containerOf({ name: "orphan", networkOwner: "b".repeat(64) }),
  ];
  const inspected = new Map(listed.map((each) => [each.id, each]));
  shareAddresses(inspected, listed);
  expect([...inspected.values()].map(({ addresses }) => addresses)).toEqual([[front], [front], [front], []]);
});

test.each([
  ["front", { front: { EndpointID: "e", IPAddress: "172.18.0.2" } }, undefined],
  ["front", { back: { EndpointID: "e", IPAddress: "172.19.0.2" } }, undefined],
  ["dhcp", { dhcp: { EndpointID: "e", IPAddress: "" } }, undefined],
  ["none", {}, undefined],
  ["host", { host: {} }, undefined],
  ["container:vpn", {}, undefined],
  ["pasta", { pasta: {} }, undefined],
  ["default", {}, { name: "bridge", rejoins: false }],
  ["front", { front: { EndpointID: "", IPAddress: "" } }, { name: "front", rejoins: true }],
])("in mode %s, the networks %j show the loss %j", (mode, networks, loss) => {
  expect(toLostNetwork(mode, networks)).toEqual(loss);
});
