import { describe, expect, test } from "vitest";
import { MINUTE, NO_SWAPS, Scenario } from "./scenario.ts";

const service = "web";

describe("a service that fails with its dependency", () => {
  async function bothSick(how: string, db = {}) {
    const host = await Scenario.begin({ webNeedsDb: true, db: { allow: NO_SWAPS, ...db } });
    host.do({ do: "sicken", service, how: "curable" });
    await host.sicken(how, "db");
    return host;
  }

  test("is left alone, and named in the one page", async () => {
    const host = await bothSick("incurable");
    await host.pass();
    expect([host.repairs(), host.events(), host.repairs("db")]).toEqual([[], [], ["restart"]]);
    expect(host.messages("db")).toMatchObject([
      { text: expect.stringContaining("Failing because of it: web") },
    ]);
  });

  test("gets its grace once that is back, and is not touched if it recovers", async () => {
    const host = await bothSick("curable");
    host.do({ do: "watch" });
    await host.wait(MINUTE, () => host.serves("db"));
    await host.wait(2000);
    await host.recover();
    await host.wait(MINUTE);
    expect([host.repairs(), host.repairs("db")]).toEqual([[], ["restart"]]);
  });

  test("is repaired after that grace if it does not", async () => {
    const host = await bothSick("curable");
    await host.pass();
    const [web, db] = ["web", "db"].map((name) =>
      host.intents(name).find(({ action }) => action === "restart"),
    );
    expect(host.repairs()).toEqual(["restart"]);
    expect(web.atMs - db.atMs).toBeGreaterThanOrEqual(3000);
  });

  test("calls a person where an operator has stopped the dependency", async () => {
    const host = await Scenario.begin({ webNeedsDb: true });
    host.do({ do: "stop", service: "db" });
    await host.sicken("curable");
    await host.pass();
    expect([host.repairs(), host.repairs("db")]).toEqual([[], []]);
    expect(host.messages()).toMatchObject([
      { event: "escalated", text: expect.stringContaining("depends on db") },
    ]);
  });

  test("is repaired where it has run well without it", async () => {
    const host = await Scenario.begin({ webNeedsDb: true });
    host.do({ do: "stop", service: "db" });
    await host.wait(MINUTE);
    await host.pass();
    await host.sicken("curable");
    await host.pass();
    expect([host.repairs(), host.repairs("db")]).toEqual([["restart"], []]);
  });

  test("does not have its new release blamed", async () => {
    const host = await Scenario.begin({ webNeedsDb: true, db: { allow: [] } });
    await host.sicken("incurable", "db");
    await host.deploy("sick");
    expect([host.repairs(), host.state.services.get("web").releases.bad]).toEqual([[], []]);
  });
});

describe("runs side by side", () => {
  test.each([
    ["the daemon", { do: "daemon", forMs: MINUTE }],
    ["a timer's pass", { do: "watch" }],
  ])("a deploy of one service does not keep %s from repairing another", async (_, run) => {
    const host = await Scenario.begin({ web: { policy: { settleMs: MINUTE } } });
    host.do({ do: "heal deploy", service, quality: "good", program: { warmUp: { ms: 50_000 } } });
    await host.crash("db");
    host.do(run);
    await host.wait(15_000);
    expect([host.serves(), host.repairs(), host.events("db")]).toEqual([false, [], ["healed"]]);
  });

  test("two selectors of one container give it one repair", async () => {
    const host = await Scenario.begin({ hasTwin: true });
    await host.sicken("curable");
    await host.pass();
    expect([...host.repairs(), ...host.repairs("twin")]).toEqual(["restart"]);
  });

  test.each([
    [
      "a reload of the daemon",
      [{ do: "daemon", forMs: MINUTE }],
      [{ do: "reload" }, { do: "forget events" }],
    ],
    ["a slow pass", [], [{ do: "smart" }]],
  ])("an operator's stop is not forgotten around %s", async (_, before, after) => {
    const host = await Scenario.begin();
    for (const step of [...before, { do: "stop", service }, ...after]) {
      host.do(step);
      await host.wait(100);
    }
    await host.wait(2 * MINUTE);
    host.do({ do: "forget events" });
    await host.pass();
    expect([host.repairs(), host.events()]).toEqual([[], ["notice"]]);
  });

  test("a job is watched while the engine is away", async () => {
    const host = await Scenario.begin();
    host.do({ do: "job", stuck: true, endWhenStuck: true });
    host.do({ do: "outage", of: "socket", forMs: 5 * MINUTE });
    await host.daemon();
    await host.wait(3 * MINUTE);
    expect(host.world.job).toBeUndefined();
  });
});
