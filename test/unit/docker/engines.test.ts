import { createServer } from "node:http";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { Connection } from "../../../src/docker/connection.ts";
import { readHistory } from "../../../src/docker/events.ts";
import { DockerWriter } from "../../../src/docker/writer.ts";
import { isOwnRestart } from "../../../src/incident/container-history.ts";
import { containerOf } from "../../support/facts.ts";
import { listen } from "../../support/server.ts";

const PODMAN = { ApiVersion: "1.41", Components: [{ Name: "Podman Engine", Version: "5.4.2" }] };

async function engineOf(version: object, status = 204, body = "") {
  const requests: string[] = [];
  const server = await listen(
    createServer(({ url = "" }, response) => {
      if (url.startsWith("/version")) return void response.end(JSON.stringify(version));
      requests.push(url.replace(/^.*\//, "").replace(/\?$/, ""));
      response.writeHead(status).end(body);
    }),
  );
  onTestFinished(() => server.close());
  const writer = new DockerWriter(new Connection({ host: "127.0.0.1", port: server.port, shown: "test" }));
  return { writer, requests };
}

test.each([
  ["Podman", PODMAN, {}, ["stop?t=10", "restart?t=10"]],
  ["a container's own", PODMAN, { ownStopTimeoutS: 90 }, ["stop?t=90", "restart?t=90"]],
  ["autoheal's label", { ApiVersion: "1.41" }, { restartTimeoutS: 3 }, ["stop?t=10", "restart?t=3"]],
  ["an engine that may have its own default", { ApiVersion: "1.56" }, {}, ["stop", "restart"]],
])("the stop timeout: %s", async (_, version, settings, expected) => {
  const { writer, requests } = await engineOf(version);
  await writer.stop(containerOf(settings));
  await writer.restart(containerOf(settings));
  expect(requests).toEqual(expected);
});

test.each([
  ['{"message":"Address already in use"}', "engine-refused"],
  ["<html><body><h1>403 Forbidden</h1></body></html>", "engine-forbidden"],
  ['{"message":"Forbidden"}', "engine-forbidden"],
])("a 403 with %s is %s", async (body, code) => {
  const { writer } = await engineOf({ ApiVersion: "1.41" }, 403, body);
  await expect(writer.start("web")).rejects.toMatchObject({ code });
});

test.each([
  ["the usual 10 s", {}, false],
  ["a default that the engine does not show", { engineHidesStopTimeout: true }, true],
  ["a short one of its own on that engine", { engineHidesStopTimeout: true, ownStopTimeoutS: 10 }, false],
])("whether a stop three minutes into heal's restart is still heal's, with %s", (_, settings, expected) => {
  const container = containerOf({ stopTimeoutMs: 10_000, ...settings });
  expect(isOwnRestart(container, { action: "restart", run: container.run, atMs: 0 }, 180_000)).toBe(expected);
});

test("of Podman's health events, only the changes in each run count", async () => {
  const lines = ["a healthy", "b healthy", "a healthy", "a unhealthy", "a unhealthy", "a", "a unhealthy"].map(
    (text) => {
      const [ID, HealthStatus] = text.split(" ");
      return `${JSON.stringify({ Type: "container", Action: HealthStatus ? "health_status" : "start", Actor: { ID }, HealthStatus })}\n`;
    },
  );

  const { events } = await readHistory(Readable.from(lines), 0);

  expect(events.map(({ containerId, action }) => `${containerId} ${action}`)).toEqual([
    "a health_status: healthy",
    "b health_status: healthy",
    "a health_status: unhealthy",
    "a start",
    "a health_status: unhealthy",
  ]);
});
