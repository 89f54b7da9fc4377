import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { Connection } from "../../src/docker/connection.ts";
import { findEndpoint } from "../../src/docker/endpoint.ts";
import { DockerInventory } from "../../src/docker/inventory.ts";
import { DockerReader } from "../../src/docker/reader.ts";
import { DockerWriter } from "../../src/docker/writer.ts";
import type { Container } from "../../src/model/container.ts";
import { modelRig, type Rig } from "../simulation/model/rig.ts";
import type { App, AppOptions } from "../support/app.ts";
import { test } from "../support/bed.ts";
import type { Engine } from "../support/engine.ts";
import { waitFor } from "../support/wait.ts";

// What the simulation's model engine claims of Docker. Each clause runs against both.

const REFUSED = { code: "engine-refused" };

const look = ({ reader }: Rig) => reader.snapshot((listed) => listed);
const get = async (rig: Rig, name: string) =>
  [...(await look(rig)).inspected.values()].find((each) => each.name === name) as Container;
const once = (rig: Rig, name: string, holds: (container: Container) => boolean) =>
  rig.until(`${name}: ${holds}`, () => get(rig, name).then((container) => holds(container) && container));
const eventsOf = async (rig: Rig, { id }: Container) =>
  (await look(rig)).history.events
    .filter(
      ({ containerId, action }) =>
        containerId === id && /^(start|kill|die|stop|update|destroy)$/.test(action),
    )
    .map(({ action, signal }) => (signal ? `${action} ${signal}` : action));

const CLAUSES: Record<string, (rig: Rig) => Promise<void>> = {
  async "a stop leaves events and defeats the restart policy, and a crash does neither"(rig) {
    await rig.run("web", { restart: "always" });
    const first = await get(rig, "web");
    await rig.crash("web");
    const second = await once(rig, "web", ({ status, run }) => status === "running" && run !== first.run);
    expect(second.restartCount).toBe(1);
    expect(await eventsOf(rig, first)).toEqual(["start", "die", "start"]);

    await rig.writer.stop(second);
    await rig.writer.stop(second);
    expect(await get(rig, "web")).toMatchObject({ status: "exited", run: second.run });
    await rig.until("the stop's event", async () => (await eventsOf(rig, first)).includes("stop"));
    // Engines differ in the order of `die` and `stop`.
    expect(
      (await eventsOf(rig, first))
        .filter((each) => each !== "kill 9")
        .slice(3)
        .sort(),
    ).toEqual(["die", "kill 15", "stop"]);

    await rig.writer.restart(second);
    const third = await get(rig, "web");
    expect(third).toMatchObject({ status: "running", restartCount: 0 });
    await rig.writer.start(third.id);
    expect((await get(rig, "web")).run).toBe(third.run);
  },

  async "on-failure gives up, and the log forgets"(rig) {
    await rig.run("web", { restart: "on-failure:2" });
    await rig.doom("web");
    await rig.crash("web");
    const down = await once(rig, "web", ({ status }) => status === "exited");
    expect(down).toMatchObject({ restartCount: 2, exitCode: 1 });
    expect((await look(rig)).history.completeSinceMs).toBe(0);
    await rig.until("the last exit's event", async () => (await eventsOf(rig, down)).length === 6);
    await rig.forgetEvents();
    const { history } = await look(rig);
    expect(history.events).toEqual([]);
    expect(history.completeSinceMs).toBeGreaterThanOrEqual(down.finishedAtMs as number);
  },

  async "health follows the program, a pause, a restart and a stop"(rig) {
    await rig.run("web", { healthcheck: true });
    const web = await once(rig, "web", ({ health }) => health?.status === "healthy");
    await rig.freeze("web", true);
    expect(await get(rig, "web")).toMatchObject({ status: "paused", health: { status: "unhealthy" } });
    await expect(rig.writer.start(web.id)).rejects.toMatchObject(REFUSED);
    await rig.freeze("web", false);
    await once(rig, "web", ({ health }) => health?.status === "healthy");
    await rig.sicken("web");
    const sick = await once(rig, "web", ({ health }) => health?.status === "unhealthy");
    expect(sick.health?.probes.at(-1)?.passed).toBe(false);
    await rig.writer.restart(sick);
    await once(rig, "web", ({ health }) => health?.status === "healthy");
    await rig.writer.stop(web);
    expect(await get(rig, "web")).toMatchObject({
      status: "exited",
      exitCode: 0,
      health: { status: "unhealthy" },
    });
  },

  async "the steps of a swap, and what the engine refuses"(rig) {
    const { writer } = rig;
    await rig.run("web", { restart: "always" });
    const web = await get(rig, "web");
    const recipe = await rig.inventory.recipe(web.id, []);
    await expect(writer.create(recipe, web.imageId, "web")).rejects.toMatchObject(REFUSED);
    const id = await writer.create(recipe, web.imageId, "new");
    const created = { id, status: "created", startedAtMs: undefined, restartPolicy: { name: "no" } };
    expect(await get(rig, "new")).toMatchObject(created);
    await expect(writer.rename(id, "web")).rejects.toMatchObject(REFUSED);
    await expect(writer.remove(web.id)).rejects.toMatchObject(REFUSED);
    await writer.setRestartPolicy(web.id, { name: "no", maxRetries: 0 });
    await rig.crash("web");
    expect(await once(rig, "web", ({ status }) => status !== "running")).toMatchObject({
      status: "exited",
      exitCode: 1,
    });
    await writer.rename(web.id, "kept");
    await writer.rename(id, "web");
    await writer.start(id);
    expect(await get(rig, "web")).toMatchObject({ id, status: "running" });
    await writer.remove(web.id);
    await writer.remove(web.id);
    await expect(writer.start(web.id)).rejects.toMatchObject(REFUSED);
    expect(await eventsOf(rig, web)).toEqual(["start", "update", "die", "destroy"]);
  },

  async "a restart policy can be set at any moment of a crash loop"(rig) {
    await rig.run("web", { restart: "always" });
    const { id, restartPolicy } = await get(rig, "web");
    const refusals: unknown[] = [];
    await rig.doom("web");
    await rig.crash("web");
    await rig.until("a crash loop", async () => {
      await rig.writer.setRestartPolicy(id, restartPolicy).catch((error) => refusals.push(error));
      return (await get(rig, "web")).restartCount > 4;
    });
    expect(refusals).toEqual([]);
  },

  async "a shutdown empties the log, and only `always` outlasts a stop"(rig) {
    for (const restart of ["no", "always", "unless-stopped"]) await rig.run(restart, { restart });
    for (const name of ["always", "unless-stopped"]) await rig.writer.stop(await get(rig, name));
    await rig.reboot("shutdown");
    await once(rig, "always", ({ status }) => status === "running");
    expect((await get(rig, "unless-stopped")).status).toBe("exited");
    const down = await get(rig, "no");
    expect(down).toMatchObject({ status: "exited", exitCode: 0 });
    expect(down.finishedAtMs).toBeLessThan((await look(rig)).engineStartedAtMs as number);
    expect(await eventsOf(rig, down)).toEqual([]);
  },

  async "a power loss gives exit code 255, dated at the engine's start"(rig) {
    for (const restart of ["no", "unless-stopped"]) await rig.run(restart, { restart });
    await rig.reboot("power loss");
    await once(rig, "unless-stopped", ({ status }) => status === "running");
    const { status, exitCode, finishedAtMs = 0 } = await get(rig, "no");
    expect({ status, exitCode }).toEqual({ status: "exited", exitCode: 255 });
    expect(Math.abs(finishedAtMs - ((await look(rig)).engineStartedAtMs ?? 0))).toBeLessThan(60_000);
  },
};

function realRig(engine: Engine, app: (name: string, options?: AppOptions) => Promise<App>): Rig {
  const connection = new Connection(findEndpoint({ DOCKER_HOST: engine.host }));
  const stateFile = (name: string, file: string) => join(engine.dir, "apps", name, file);
  return {
    // A reader remembers the events that it has read, and the clauses are about the engine's own log.
    get reader() {
      return new DockerReader(connection, (text) => text, console);
    },
    writer: new DockerWriter(connection),
    inventory: new DockerInventory(connection),
    run: (name, { restart = "no", healthcheck } = {}) =>
      app(name, { healthcheck, flags: [`--restart=${restart}`] }),
    // From inside, since Docker takes any signal that it sends itself for an operator's.
    crash: (name) => engine.docker("exec", "--detach", name, "app", "crash"),
    doom: async (name) => writeFileSync(stateFile(name, "doomed"), "1"),
    sicken: async (name) => writeFileSync(stateFile(name, "sick"), ""),
    freeze: (name, frozen) => engine.docker(frozen ? "pause" : "unpause", name),
    forgetEvents: () => engine.forgetEvents(),
    reboot: (how) => (how === "shutdown" ? engine.stop() : engine.cutPower()).then(() => engine.start()),
    until: waitFor,
  };
}

test("a log that ends in the past is read, however much was logged since", async ({ engine, app }) => {
  const script = "echo the cause; until [ -e /tmp/go ]; do sleep 0.1; done; seq 20000; sleep 1d";
  await engine.docker("run", "-d", "--name=chatty", "--init", "--tmpfs=/tmp", "heal-app", "sh", "-c", script);
  const rig = realRig(engine, app);
  const container = await get(rig, "chatty");
  const logged = (text: string) =>
    waitFor(text, async () => (await rig.inventory.log(container)).includes(text));
  await logged("the cause");
  const untilMs = Date.now();
  await engine.docker("exec", "chatty", "touch", "/tmp/go");
  await logged("20000");
  // A read has three seconds, which a busy machine can use up.
  const log = await waitFor("the log", () => rig.inventory.log(container, untilMs - 600_000, untilMs));
  expect(log).toBe("the cause\n");
});

for (const [claim, clause] of Object.entries(CLAUSES)) {
  test(`model: ${claim}`, () => clause(modelRig()));
  test(`real: ${claim}`, ({ engine, app }) => clause(realRig(engine, app)));
}
