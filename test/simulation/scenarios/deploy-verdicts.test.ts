import { describe, expect, test } from "vitest";
import { SOAK_MS } from "../world.ts";
import { containers, DEPLOY, DRY_RUN, finish, POST_DEPLOY, run, start, texts, WATCH } from "./runs.ts";
import { MINUTE, Scenario } from "./scenario.ts";

const SWAPS = ["rollback", "emergency"];
const ROLLED_BACK = { code: 4, actions: ["web rollback done"] };
const LEFT = { code: 1, actions: [] };
const site = (web = {}) => Scenario.begin({ web: { allow: SWAPS, restart: "always", ...web } });
const setPolicy = ({ world }: Scenario, keys: object) => Object.assign(world.policy.services[0], keys);
const releases = ({ world }: Scenario) => world.openStore().releaseStore.releases("web");

/** A deploy command that does this. */
const doing = (host: Scenario, work: () => unknown) => async () => {
  await work();
  await host.world.clock.sleep(100);
  return true;
};

describe("heal deploy", () => {
  test("makes three repairs at most, whatever `attempts` says", async () => {
    const host = await site({ allow: ["restart"], attempts: 9, perHour: 20 });
    await host.composeUp("sick");
    expect(await run(host, POST_DEPLOY)).toMatchObject({ code: 1, stop: "budget-spent" });
    expect(host.world.front("web").starts).toBe(1 + 3);
  });

  test("keeps a pass from changing anything while it verifies, and a second deploy waits up to its limit", async () => {
    const host = await site({ allow: ["restart"], policy: { settleMs: MINUTE } });
    host.world.policy.services.pop();
    const ran = [];
    const second = (name: string, waitMs: number) =>
      start(host, { ...DEPLOY, command: doing(host, () => ran.push(name)), deploy: { waitMs } });
    const first = start(host, {
      ...DEPLOY,
      quality: "good",
      program: { warmUp: { ms: 20_000, status: 500 } },
    });
    await host.wait(2000);

    const [patient, hasty] = [second("patient", MINUTE), second("hasty", 1000)];
    expect(await run(host)).toMatchObject({ code: 0, stop: "skipped" });
    expect(await finish(host, hasty)).toMatchObject({ code: 3, stop: "unverified" });
    expect(ran).toEqual([]);

    expect([(await finish(host, first)).code, (await finish(host, patient)).code]).toEqual([0, 0]);
    expect([ran, host.repairs()]).toEqual([["patient"], []]);
  });

  test("is unverified where it leaves its named service stopped, and the stop stands", async () => {
    const host = await site({ allow: ["start", "rollback"] });
    host.world.policy.services.pop();
    const command = doing(host, () => host.do({ do: "stop", service: "web" }));
    expect(await run(host, { ...DEPLOY, command })).toMatchObject({ code: 3, actions: [] });

    const ofAll = { ...POST_DEPLOY, deploy: { services: [] } };
    expect(await run(host, ofAll)).toMatchObject({ code: 3, states: { web: "held" } });
    expect(containers(host)).toEqual(["web exited"]);
  });

  test("does not downgrade a service that it left as it was", async () => {
    const host = await site();
    await host.composeUp("good", { imageId: "second" });
    await host.wait(SOAK_MS);
    await host.pass();
    await host.sicken("curable");

    expect(await run(host, { ...DEPLOY, command: async () => true })).toMatchObject(ROLLED_BACK);
    expect(host.image()).toBe("second");
  });

  test("never records a release that passes and dies within `soak`: the one before it stands in", async () => {
    const host = await site({ policy: { soakMs: 0 } });
    setPolicy(host, { soakMs: 10 * MINUTE });
    expect(await run(host, { ...DEPLOY, quality: "good" })).toMatchObject({ code: 0 });
    expect(await run(host)).toMatchObject({ code: 0 });
    host.world.front("web").program.quality = "crashing";
    await host.crash();

    expect(await run(host, POST_DEPLOY)).toMatchObject({ code: 4 });
    expect([host.image(), releases(host).length]).toEqual(["web-v1", 1]);
  });

  test("has its service to itself, while the daemon heals the others", async () => {
    const host = await Scenario.begin();
    await host.daemon();
    const { engine, clock } = host.world;
    const command = doing(host, async () => {
      host.do({ do: "stop", service: "web" });
      await clock.sleep(MINUTE);
      engine.start(engine.get("web"));
    });
    const deploy = start(host, { ...DEPLOY, command });
    await host.wait(1000);
    await host.crash("db");
    await host.wait(10_000);
    expect(host.serves("db")).toBe(true);
    expect(await run(host)).toMatchObject({ code: 0, states: { web: "held" }, actions: [] });

    expect((await finish(host, deploy)).code).toBe(0);
    const intents = host.oracle.records.filter(
      ({ kind, action }) => kind === "intent" && action !== "guard-image",
    );
    expect(intents.map(({ action }) => action)).toEqual(["deploy", "start"]);
  });
});

describe("a stand-in", () => {
  test("has conditions that a dry run shows, and each one alone refuses", async () => {
    const host = await site({ checks: "both" });
    const { files } = host.world.disk;
    const refuses = async (objection: RegExp) => {
      const { conditions } = (await run(host, DRY_RUN)).report.services[0];
      expect(conditions).toHaveLength(3);
      const objections = conditions.flatMap(({ name, holds, reason }) => (holds ? [] : `${name}: ${reason}`));
      expect(objections).toEqual([expect.stringMatching(objection)]);
      expect((await run(host, WATCH, (write) => writes.push(write))).actions).toEqual([]);
    };
    const writes = [];
    // The same image, with other settings.
    await host.composeUp("good", { imageId: "web-v1", failsHealthcheck: true });
    host.world.front("web").labels["com.docker.compose.config-hash"] = "other";
    await host.wait(10_000);
    await refuses(/^nothing serves: something still serves/);
    await host.sicken("incurable");

    host.do({ do: "pause", service: "web" });
    await refuses(/^nobody holds it: .*pause/);
    host.do({ do: "resume" });

    const [file, saved] = [...files].find(([name]) => /^releases\/web\/.*release\.json$/.test(name));
    files.set(file, saved.replace("/data", "/other"));
    await refuses(/^release verified: .*altered/);
    files.set(file, saved);

    host.do({ do: "stop", service: "web" });
    await refuses(/^nobody holds it: .*stop/);
    expect(writes).toEqual([]);
  });

  test("for a removed container waits for `deploy_grace`, and outlives its expiry", async () => {
    const host = await site({ policy: { emergencyExpiryMs: MINUTE } });
    const { engine } = host.world;
    const removed = engine.get("web");
    // As `docker rm --force` does.
    engine.setRestartPolicy(removed, { name: "no", maxRetries: 0 });
    engine.exit(removed, 137);
    engine.remove(removed);
    expect(await run(host)).toMatchObject({ code: 0, states: { web: "held" }, actions: [] });

    setPolicy(host, { deployGraceMs: 0 });
    expect(await run(host)).toMatchObject({ code: 4, actions: ["web emergency done"] });

    await host.wait(MINUTE);
    for (const _ of [1, 2]) expect(await run(host)).toMatchObject({ code: 4, actions: [] });
    expect(host.events()).toEqual(["escalated", "escalated"]);
    expect(texts(host)[1]).toMatch(/expir/);
    expect(host.serves()).toBe(true);
  });

  test("on migrated data: a differing heal.schema forbids it; with none there is one try, undone", async () => {
    const host = await site();
    host.world.front("web").program.quality = "crashing";
    await host.composeUp("sick");
    host.world.front("web").labels["heal.schema"] = "2";
    expect(await run(host, POST_DEPLOY)).toMatchObject(LEFT);
    expect(texts(host)[0]).toContain("heal.schema");

    await host.composeUp("sick");
    const { id } = host.world.front("web");
    expect(await run(host, POST_DEPLOY)).toMatchObject({
      code: 1,
      actions: ["web rollback done", "web restore done"],
    });
    expect(await run(host)).toMatchObject(LEFT);
    expect([host.world.front("web").id, containers(host)]).toEqual([id, ["web running"]]);
    expect(host.events()).toEqual(["escalated", "escalated"]);
  });
});

describe("a blank page", () => {
  const pages = [{ url: "web", require: [], forbid: [], mask: [], headers: {}, timeoutMs: 3000 }];
  const BLANK = { hasBlankPage: true };

  test("keeps its incident open when the watchdog sees status 200, and is not known-good", async () => {
    const host = await site({ allow: ["emergency"] });
    setPolicy(host, { pages, soakMs: 0 });
    await host.composeUp("good", BLANK);

    expect(await run(host, POST_DEPLOY)).toMatchObject({ code: 1 });
    expect(await run(host)).toMatchObject({ code: 1, states: { web: "failing" } });
    expect([host.events(), releases(host).length]).toEqual([["escalated"], 1]);
  });

  test("has its stand-in's pages checked, also by the pass that finishes the swap", async () => {
    const host = await site();
    Object.assign(host.world.front("web").program, BLANK);
    setPolicy(host, { pages });
    await host.composeUp("good", BLANK);
    // The sixth write starts the stand-in, and heal is killed at its first look at it.
    await run(host, { ...POST_DEPLOY, dies: { write: 6, calls: 3 } });
    expect(host.world.openStore().releaseStore.swap("web").phase).toBe("verifying");

    expect(await run(host)).toMatchObject({ code: 1, actions: ["web restore done"] });
  });

  test("that was deployed during a pause is escalated after it", async () => {
    const host = await site({ allow: [] });
    setPolicy(host, { pages });
    host.do({ do: "pause" });
    await host.composeUp("good", BLANK);
    expect((await run(host, POST_DEPLOY)).code).toBe(1);
    host.do({ do: "resume" });

    expect(await run(host)).toMatchObject({ code: 1, states: { web: "failing" } });
    expect(host.events()).toEqual(["escalated"]);
  });
});
