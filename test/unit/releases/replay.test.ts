import { expect, test } from "vitest";
import { toCreateOptions } from "../../../src/docker/recipe.ts";
import type { Mount } from "../../../src/model/container.ts";
import type { Recipe } from "../../../src/model/release.ts";
import { currentMounts, releaseId, replay } from "../../../src/releases/replay.ts";
import { IMAGE, recipeOf, releaseOf } from "./replies.ts";

const standIn = (saved: Recipe, present?: Recipe): Recipe =>
  replay(releaseOf(saved), { name: present?.name ?? saved.name, present }, "swap", 0);
const request = (saved: Recipe, present?: Recipe) => toCreateOptions(standIn(saved, present), IMAGE.id);
const mount = (type: string, source: string, writable = true): Mount => ({
  type,
  source,
  target: "/data",
  writable,
  request: `${source}:/data`,
});

test("a stand-in is created by image id, on one network, with nothing that the engine generated", () => {
  const options = request(recipeOf("web"));

  expect(options).toMatchObject({
    Image: IMAGE.id,
    Cmd: ["httpd", "-f", "-p", "8080", "-h", "/www"],
    Entrypoint: [""],
    HostConfig: {
      Init: true,
      RestartPolicy: { Name: "no" },
      PortBindings: { "8080/tcp": [{ HostPort: "18081" }] },
    },
  });
  expect(Object.keys(options.NetworkingConfig?.EndpointsConfig ?? {})).toEqual(["shop_default"]);
  expect(JSON.stringify(options)).not.toMatch(/27bf88ca5be5|MacAddress|172\.19\./);
});

test("a chosen hostname and a static address stay, and an older engine's id alias goes", () => {
  const recipe = recipeOf("web", ({ Config, NetworkSettings }) => {
    Config.Hostname = "till";
    Object.assign(NetworkSettings.Networks.shop_default ?? {}, {
      Aliases: ["web", "27bf88ca5be5"],
      IPAMConfig: { IPv4Address: "172.19.0.9" },
    });
  });

  expect(request(recipe)).toMatchObject({
    Hostname: "till",
    NetworkingConfig: {
      EndpointsConfig: { shop_default: { Aliases: ["web"], IPAMConfig: { IPv4Address: "172.19.0.9" } } },
    },
  });
});

test.for(["host", "container:abc"])("with the network mode %s there are no ports and no aliases", (mode) => {
  const options = request(
    recipeOf("web", ({ HostConfig, NetworkSettings }) => {
      HostConfig.NetworkMode = mode;
      NetworkSettings.Networks = {};
    }),
  );

  expect(options.HostConfig?.NetworkMode).toBe(mode.replace("abc", "name-of-abc"));
  expect(
    [options.HostConfig?.PortBindings, options.NetworkingConfig, options.Hostname].filter(Boolean),
  ).toEqual([]);
});

test("it is marked as temporary, and Compose takes it for out of date", () => {
  expect(standIn(recipeOf("web")).labels).toMatchObject({
    "heal.role": "emergency",
    "heal.expires": "1970-01-01T00:00:00.000Z",
    "com.docker.compose.service": "web",
    "com.docker.compose.config-hash": "heal-swap",
  });
});

test("another replica gets its own name and number, and keeps the shared aliases", () => {
  const second = recipeOf("web", (reply) => {
    reply.Name = "/shop-web-2";
    reply.Config.Labels["com.docker.compose.container-number"] = "2";
    for (const network of Object.values(reply.NetworkSettings.Networks)) network.Aliases = ["shop-web-2"];
  });

  const { labels, networks } = standIn(recipeOf("web"), second);

  expect(labels["com.docker.compose.container-number"]).toBe("2");
  expect(networks.map(({ aliases }) => aliases)).toEqual([
    ["web", "shop-web-2"],
    ["web", "site", "shop-web-2"],
  ]);
});

test("an anonymous volume is asked for by name, and it is the present container's", () => {
  const present = recipeOf("db", ({ Mounts }) => Object.assign(Mounts[0] ?? {}, { Name: "today" }));

  expect(request(recipeOf("db")).HostConfig?.Mounts).toMatchObject([
    { Source: expect.stringMatching(/^8e2a1bc3/) },
  ]);
  expect(request(recipeOf("db"), present).HostConfig?.Mounts).toMatchObject([
    { Source: "today", Target: "/data" },
  ]);
});

test("a volume takes the place of the saved release's scratch space", () => {
  const saved = recipeOf("web", ({ HostConfig }) =>
    Object.assign(HostConfig, { Tmpfs: { "/data": "", "/tmp": "" } }),
  );

  expect(request(saved, recipeOf("db")).HostConfig?.Tmpfs).toEqual({ "/tmp": "" });
});

test.for([
  ["a writable folder stays current", mount("bind", "/old"), mount("bind", "/new"), "/new"],
  ["a read-only folder goes back", mount("bind", "/old", false), mount("bind", "/new", false), "/old"],
  [
    "data that moved from a volume to a folder stays current",
    mount("volume", "old"),
    mount("bind", "/new"),
    "/new",
  ],
] as const)("%s", ([, saved, present, source]) => {
  expect(currentMounts([saved], [present])).toMatchObject([{ source }]);
});

test("a release is the same after a recreation, and another after a change of a variable or the image", () => {
  const idWith = (Env: string[], Hostname: string, imageId = IMAGE.id): string =>
    releaseId(
      imageId,
      recipeOf("web", ({ Config }) => Object.assign(Config, { Env, Hostname })),
    );
  const id = idWith(["A=1", "B=2"], "27bf88ca5be5");

  expect(idWith(["B=2", "A=1"], "dc70a995a2bc")).toBe(id);
  expect(idWith(["A=1", "B=3"], "27bf88ca5be5")).not.toBe(id);
  expect(idWith(["A=1", "B=2"], "27bf88ca5be5", "sha256:2")).not.toBe(id);
});
