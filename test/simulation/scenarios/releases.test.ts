import { describe, expect, test } from "vitest";
import { DEFAULT_WAITS, MINUTE, NO_SWAPS, Scenario } from "./scenario.ts";

const service = "web";
const patient = (policy = {}, rest = {}) => ({
  web: { attempts: 2, policy: { ...DEFAULT_WAITS, ...policy }, ...rest },
});

/** From now until the service has failed and serves again. */
async function secondsLost(host: Scenario) {
  await host.wait(MINUTE, () => !host.serves());
  const sinceMs = host.nowMs;
  await host.wait(3 * MINUTE, () => host.serves());
  const seconds = (host.nowMs - sinceMs) / 1000;
  await host.wait(20_000);
  return seconds;
}

describe("a new release that has never passed", () => {
  test.each([
    ["answers errors", "sick", "http", 13],
    ["answers errors and has a healthcheck", "sick", "both", 13],
    ["crashes", "crashing", "http", 1.3],
  ])("goes back first where it %s", async (_, quality, checks, goal) => {
    const host = await Scenario.begin(patient({}, { checks }));
    host.do({ do: "heal deploy", service, quality });
    expect(await secondsLost(host)).toBeLessThan(goal);
    expect([host.repairs(), host.image()]).toEqual([["rollback"], "web-v1"]);
  });

  test("also where nobody calls heal deploy, and sooner if it has failed before", async () => {
    const host = await Scenario.begin(patient());
    await host.daemon();
    for (const goal of [18, 6]) {
      host.do({ do: "deploy", service, quality: "sick", program: { imageId: "web-bad" } });
      expect(await secondsLost(host)).toBeLessThan(goal);
    }
    expect(host.repairs()).toEqual(["emergency", "emergency"]);
  });

  test("is restarted where no way back is allowed, and a deploy gets three repairs at most", async () => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS, attempts: 4 } });
    await host.deploy("sick");
    expect(host.repairs()).toEqual(["restart", "restart", "restart"]);
  });

  test("is unlike one that has passed, which is restarted first", async () => {
    const host = await Scenario.begin();
    await host.deploy("good");
    await host.sicken("curable");
    await host.pass();
    expect([host.repairs(), host.image()]).toEqual([["restart"], "web-v3"]);
  });
});

describe("haste never costs a sound, slow release", () => {
  test.each([
    ["is not listening yet", { ms: 25_000 }, {}],
    ["answers 502", { ms: 25_000, status: 502 }, {}],
    ["answers 503", { ms: 25_000, status: 503 }, {}],
    ["answers 504", { ms: 25_000, status: 504 }, {}],
    ["answers 500 with a busy CPU", { ms: 25_000, status: 500, busy: true }, {}],
    ["answers 500 within an explicit `settle`", { ms: 45_000, status: 500 }, { settleMs: 50_000 }],
  ])("that %s", async (_, warmUp, policy) => {
    for (const checks of ["http", "both"]) {
      const host = await Scenario.begin(patient(policy, { checks }));
      await host.deploy("good", { warmUp });
      expect([checks, host.repairs(), host.image(), host.serves()]).toEqual([checks, [], "web-v3", true]);
    }
  });

  test("that answers 500 for less than `tolerate`", async () => {
    const host = await Scenario.begin(patient());
    await host.deploy("good", { warmUp: { ms: 8000, status: 500 } });
    expect([host.repairs(), host.image()]).toEqual([[], "web-v3"]);
  });

  test("that answers 500 within its start period", async () => {
    const host = await Scenario.begin(patient({}, { checks: "both" }));
    await host.deploy("good", { warmUp: { ms: 40_000, status: 500 }, startPeriodMs: 45_000 });
    expect([host.repairs(), host.image()]).toEqual([[], "web-v3"]);
  });

  test("though one whose healthcheck goes on failing goes back, whatever its URL says", async () => {
    const host = await Scenario.begin(patient({}, { checks: "both" }));
    await host.deploy("good", { failsHealthcheck: true });
    expect([host.repairs(), host.image()]).toEqual([["rollback"], "web-v1"]);
  });

  test("nor under the daemon alone", async () => {
    const host = await Scenario.begin(patient());
    await host.daemon();
    await host.composeUp("good", { warmUp: { ms: 25_000, status: 500, busy: true } });
    await host.wait(MINUTE);
    expect([host.repairs(), host.events()]).toEqual([[], []]);
  });

  test("that begins as good releases did", async () => {
    const host = await Scenario.begin(patient());
    await host.deploy("good", { warmUp: { ms: 8000, status: 500 } });
    await host.deploy("good", { warmUp: { ms: 25_000, status: 500 } });
    expect([host.repairs(), host.image()]).toEqual([[], "web-v4"]);
  });

  test("though `settle` is cut to leave the rollback its time within limits.run", async () => {
    const host = await Scenario.begin(patient({ settleMs: 10 * MINUTE }));
    await host.deploy("good", { warmUp: { ms: 9 * MINUTE } });
    expect([host.repairs(), host.image(), host.serves()]).toEqual([["rollback"], "web-v1", true]);
  });
});

describe("a swap", () => {
  // The writes are: restart, create, stop, rename, rename, start.
  test.each([2, 3, 4, 5])("that is cut short at write %i has not had its try", async (write) => {
    const host = await Scenario.begin();
    await host.sicken("incurable");
    await host.run({ do: "watch", dies: { write, calls: 0 } });
    await host.wait(5000);
    await host.pass();
    expect([host.repairs(), host.serves()]).toEqual([["restart", "emergency", "emergency"], true]);
    expect(host.events().filter((event) => event === "escalated").length).toBe(1);
  });

  test("that a deploy began is owed by the next pass, which could not begin one", async () => {
    const host = await Scenario.begin({ web: { allow: ["rollback"] } });
    await host.run({ do: "heal deploy", service, quality: "sick", dies: { write: 2, calls: 0 } });
    await host.wait(5000);
    await host.pass();
    expect([host.image(), host.serves()]).toEqual(["web-v1", true]);
  });

  test("whose stand-in fails has had it", async () => {
    const host = await Scenario.begin();
    host.world.front("web").program.quality = "sick";
    await host.pass();
    await host.pass();
    expect([host.repairs(), host.events()]).toEqual([["restart", "emergency"], ["escalated"]]);
  });

  test.each([
    ["shutdown", 143],
    ["shutdown", 1],
    ["power loss", 143],
  ])(
    "whose verification a %s cuts short (exit code %i) has not failed its checks",
    async (how, stopExitCode) => {
      const host = await Scenario.begin({ web: { stopExitCode, restart: "unless-stopped" } });
      host.world.front("web").program.warmUp = { ms: 2000 };
      host.do({ do: "heal deploy", service, quality: "sick" });
      await host.wait(MINUTE, () => host.world.front("web")?.isWarmingUp && host.repairs().length > 0);
      await host.wait(1000);
      host.do({ do: "reboot", how, forMs: 5000 });
      await host.wait(20_000);
      await host.pass();
      expect([host.repairs(), host.image(), host.serves()]).toEqual([["rollback"], "web-v1", true]);
      expect(
        host
          .messages()
          .map(({ text }) => text)
          .join(),
      ).not.toContain("failed its checks");
    },
  );
});

describe("services that go together", () => {
  async function afterBadDeploy(db: object, together?: string[]) {
    const host = await Scenario.begin({
      web: { policy: { together } },
      db: { policy: { together: [] }, ...db },
    });
    await host.composeUp("good", { imageId: "db-new" }, "db");
    await host.deploy("sick");
    return host;
  }

  test("go back together", async () => {
    const host = await afterBadDeploy({}, ["db"]);
    expect([host.image(), host.image("db")]).toEqual(["web-v1", "db-v2"]);
  });

  test("or the message names the split", async () => {
    const host = await afterBadDeploy({ allow: NO_SWAPS }, ["db"]);
    expect([host.image(), host.image("db")]).toEqual(["web-v1", "db-new"]);
    expect(host.messages()[0].text).toMatch(/Still on the failed deploy.*: db/);
  });

  test("others of the same deploy stay", async () => {
    const host = await afterBadDeploy({});
    await host.pass();
    expect([host.image(), host.image("db")]).toEqual(["web-v1", "db-new"]);
  });
});
