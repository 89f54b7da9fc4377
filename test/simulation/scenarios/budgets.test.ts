import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, NO_SWAPS, Scenario } from "./scenario.ts";

const service = "web";

async function withBudgetSpent(web: object = {}) {
  const host = await Scenario.begin({ web: { perHour: 1, ...web } });
  await host.sicken("curable");
  await host.pass();
  return host;
}

test("a spent budget is said, and the daemon repairs by itself as soon as it has refilled", async () => {
  const host = await withBudgetSpent({ allow: NO_SWAPS });
  await host.wait(58 * MINUTE);
  await host.daemon();
  await host.sicken("curable");
  await host.wait(MINUTE);
  expect(host.incident().state).toBe("waiting");
  expect(host.messages()[1].text).toMatch(/budget of 1 repair an hour is spent; heal tries again at/);

  await host.wait(2 * MINUTE);
  const [first, second] = host.intents().map(({ atMs }) => atMs);
  expect(second - first - HOUR).toSatisfy((lateMs) => lateMs >= 0 && lateMs < 2000);
  expect(host.events()).toEqual(["healed", "escalated", "resolved"]);
});

test("so does the host's budget", async () => {
  const host = await Scenario.begin({ hostPerHour: 1 });
  await host.crash("db");
  await host.pass();
  await host.crash();
  await host.pass();
  expect([host.repairs(), host.events()]).toEqual([[], ["escalated"]]);
  await host.wait(HOUR);
  await host.pass();
  expect([host.repairs(), host.events()]).toEqual([["start"], ["escalated", "resolved"]]);
});

describe("budgets belong to a release", () => {
  test("one that passes its deploy starts afresh", async () => {
    const host = await withBudgetSpent();
    await host.deploy("good");
    await host.sicken("curable");
    await host.pass();
    expect([host.repairs(), host.serves()]).toEqual([["restart", "restart"], true]);
  });

  test("checking the same release again refills nothing", async () => {
    const host = await withBudgetSpent({ allow: NO_SWAPS });
    await host.run({ do: "post-deploy", service });
    await host.sicken("curable");
    await host.pass();
    expect(host.repairs()).toEqual(["restart"]);
  });

  test("a spent budget alone never replaces a release that has passed with an older one", async () => {
    const host = await Scenario.begin({ web: { perHour: 1 } });
    host.world.policy.services[0].soakMs = HOUR;
    await host.composeUp("good", { imageId: "web-new" });
    await host.pass();
    for (let hangs = 0; hangs < 2; hangs++) {
      await host.sicken("curable");
      await host.pass();
    }
    expect([host.repairs(), host.image()]).toEqual([["restart"], "web-new"]);
    expect(host.messages().at(-1).text).toContain("budget of 1 repair an hour is spent");
  });

  test("but it does not keep a release that never passed from going back", async () => {
    const host = await withBudgetSpent();
    await host.deploy("sick");
    expect([host.repairs(), host.image()]).toEqual([["restart", "rollback"], "web-v1"]);
  });
});

describe("a start that the engine refuses", () => {
  async function refused(web: object) {
    const host = await Scenario.begin({ web });
    await host.daemon();
    host.world.engine.startError = "the share is not mounted";
    await host.crash();
    return host;
  }
  const starts = (host: Scenario) => host.intents().filter(({ action }) => action === "start");

  test("is tried again after 10 s, then less often up to 5 min, under one message and at no cost", async () => {
    const host = await refused({ allow: NO_SWAPS, attempts: 2 });
    await host.wait(16 * MINUTE);
    const times = starts(host).map(({ atMs }) => atMs);
    const gaps = times.slice(1).map((atMs, index) => Math.round((atMs - times[index]) / 1000));
    expect(gaps).toEqual([10, 20, 40, 80, 160, 300, 300]);
    expect([host.state.repairsAtMs.length, host.incident().attempts.length]).toEqual([1, 1]);
    expect([host.incident().state, host.events()]).toEqual(["waiting", ["escalated"]]);

    host.world.engine.startError = undefined;
    await host.wait(5 * MINUTE);
    expect([host.serves(), host.events()]).toEqual([true, ["escalated", "resolved"]]);
  });

  test("is tried again where a stand-in was refused too", async () => {
    const host = await refused({});
    await host.wait(MINUTE);
    host.world.engine.startError = undefined;
    await host.wait(2 * MINUTE);
    expect([host.serves(), host.incident(), host.events()]).toEqual([
      true,
      undefined,
      ["escalated", "resolved"],
    ]);
    expect(host.messages()[1].text).toContain("by heal's start");
  });

  test("waits no longer after a reset", async () => {
    const host = await refused({ allow: NO_SWAPS });
    await host.wait(6 * MINUTE);
    host.world.engine.startError = undefined;
    host.do({ do: "reset", service });
    await host.pass();
    expect(host.serves()).toBe(true);
  });

  test("does not wait for a clock that was set back", async () => {
    const host = await refused({ allow: NO_SWAPS });
    host.do({ do: "jump", ms: -2 * HOUR });
    host.world.engine.startError = undefined;
    await host.wait(MINUTE);
    expect(host.serves()).toBe(true);
  });

  test("is not tried during a pause", async () => {
    const host = await refused({ allow: NO_SWAPS });
    host.do({ do: "pause", service });
    await host.wait(5 * MINUTE);
    expect(starts(host).length).toBe(1);
  });
});
