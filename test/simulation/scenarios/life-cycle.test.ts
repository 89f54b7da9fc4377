import { describe, expect, test } from "vitest";
import { DEFAULT_WAITS, HOUR, MINUTE, NO_SWAPS, Scenario } from "./scenario.ts";

const service = "web";

describe("the life cycle", () => {
  test("nothing opens until a check has failed for `tolerate`", async () => {
    const host = await Scenario.begin({ web: { policy: { tolerateMs: 10_000 } } });
    await host.sicken("curable");
    host.do({ do: "watch" });
    await host.wait(9900);
    expect(host.states).toEqual([]);
    await host.wait(5000);
    expect([host.states, host.events()]).toEqual([["acting", "verifying", "none"], ["healed"]]);
  });

  test("a repair that does not cure is followed by the next, and the last by a person", async () => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS, attempts: 2 } });
    await host.sicken("incurable");
    await host.pass();
    await host.pass();
    expect(host.states).toEqual(["acting", "verifying", "acting", "verifying", "escalated"]);
    expect([host.repairs(), host.events()]).toEqual([["restart", "restart"], ["escalated"]]);
  });

  test("an action whose run died is verified by the next run, and not sent again", async () => {
    const host = await Scenario.begin({ dropsRestarts: false });
    await host.sicken("curable");
    await host.run({ do: "watch", dies: { write: 1, calls: 0 } });
    await host.wait(3000);
    expect(host.incident().state).toBe("acting");
    await host.pass();
    expect([host.incident(), host.repairs()]).toEqual([undefined, ["restart"]]);
  });

  test("an incident waits while a pause lasts, and goes on at its deadline", async () => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS, attempts: 2 } });
    await host.sicken("incurable");
    await host.run({
      do: "watch",
      meanwhile: { at: { write: 1, calls: 0 }, event: { do: "pause", service } },
    });
    expect([host.incident().state, host.repairs()]).toEqual(["waiting", ["restart"]]);
    await host.wait(10 * MINUTE);
    await host.pass();
    expect(host.repairs()).toEqual(["restart", "restart"]);
  });

  test("a stand-in that passes is a fallback, which closes nothing and is repaired when it fails too", async () => {
    const host = await Scenario.begin();
    await host.sicken("incurable");
    await host.pass();
    await host.pass();
    const { id, state } = host.incident();
    expect([state, host.repairs(), host.events()]).toEqual([
      "fallback",
      ["restart", "emergency"],
      ["escalated"],
    ]);

    await host.crash();
    await host.pass();
    expect([host.incident(), host.repairs().at(-1)]).toMatchObject([{ id, state: "fallback" }, "start"]);
    await host.composeUp("good");
    await host.pass();
    expect([host.incident(), host.events()]).toEqual([undefined, ["escalated", "resolved"]]);
  });

  test.each([
    ["a reset", [{ do: "reset", service }], "restart"],
    ["a new release", [{ do: "deploy", service, quality: "sick" }], "restart"],
    ["a reboot that leaves it down", [{ do: "reboot", how: "power loss", forMs: 20 }], "start"],
    ["nothing else, not even hours", [], undefined],
  ])("an escalated incident is opened again by %s", async (_, steps, repair) => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS } });
    await host.sicken("incurable");
    await host.pass();
    const { id } = host.incident();
    for (const step of steps) host.do(step);
    await host.wait(repair ? 5000 : 3 * HOUR);
    await host.pass();
    expect([host.incident().id, host.repairs()[1]]).toEqual([id, repair]);
  });

  test("a new release is noticed also where the daemon looks in the middle of its deploy", async () => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS, stopDelayMs: 2500 } });
    await host.daemon();
    await host.sicken("incurable");
    await host.wait(MINUTE);
    await host.composeUp("sick");
    await host.wait(MINUTE);
    expect([host.repairs(), host.events()]).toEqual([
      ["restart", "restart"],
      ["escalated", "escalated"],
    ]);
  });

  test("a check that cannot be made moves nothing", async () => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS } });
    await host.sicken("incurable");
    await host.pass();
    const before = host.incident();
    await host.recover();
    host.do({ do: "outage", of: "names", forMs: MINUTE });
    await host.pass();
    expect(host.incident()).toEqual(before);
  });

  test("an incident closes when no loop makes its check any more", async () => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS } });
    await host.sicken("incurable");
    await host.pass();
    host.world.policy.services.shift();
    await host.recover();
    await host.pass();
    expect(host.messages().at(-1)).toMatchObject({
      event: "resolved",
      text: expect.stringContaining("no longer watched"),
    });
  });
});

describe("a service that flaps", () => {
  async function afterAllClear(forMs: number) {
    const host = await Scenario.begin({ web: { allow: [] } });
    await host.daemon();
    await host.sicken("curable");
    await host.wait(30_000);
    await host.recover();
    await host.wait(20_000);
    expect(host.events()).toEqual(["escalated", "resolved"]);
    await host.wait(forMs);
    return host;
  }

  test("reopens its incident with one message, and closes it after ten sound minutes", async () => {
    const host = await afterAllClear(9 * MINUTE);
    for (let flaps = 0; flaps < 6; flaps++) {
      await host.sicken("curable");
      await host.wait(20_000);
      await host.recover();
      await host.wait(20_000);
    }
    await host.wait(9 * MINUTE);
    expect(host.events()).toEqual(["escalated", "resolved", "escalated"]);
    await host.wait(2 * MINUTE);
    expect(host.events()).toEqual(["escalated", "resolved", "escalated", "resolved"]);
    expect(new Set(host.messages().map(({ incident }) => incident)).size).toBe(1);
    expect(host.messages().at(-1).text).toMatch(/after failing on and off for 4m/);
  });

  test("has a new incident after more than ten minutes, whose all-clear goes at once", async () => {
    const host = await afterAllClear(10 * MINUTE);
    await host.sicken("curable");
    await host.wait(30_000);
    await host.recover();
    await host.wait(20_000);
    expect(host.events()).toEqual(["escalated", "resolved", "escalated", "resolved"]);
    expect(new Set(host.messages().map(({ incident }) => incident)).size).toBe(2);
  });
});

describe("page_after", () => {
  const slowLadder = { allow: NO_SWAPS, attempts: 4, policy: { ...DEFAULT_WAITS, pageAfterMs: MINUTE } };

  test("tells a person of an outage that is still being repaired, once, and the repairs go on", async () => {
    const host = await Scenario.begin({ web: slowLadder });
    await host.daemon();
    await host.sicken("incurable");
    await host.wait(55_000);
    expect(host.events()).toEqual([]);
    await host.wait(15_000);
    expect(host.messages()).toMatchObject([
      { event: "escalated", text: expect.stringContaining("still repairing") },
    ]);
    await host.wait(3 * MINUTE);
    expect([host.repairs().length, host.events()]).toEqual([4, ["escalated", "reminder"]]);
  });

  test("wakes nobody for what is cured before", async () => {
    const host = await Scenario.begin({ web: slowLadder });
    await host.daemon();
    await host.sicken("curable");
    await host.wait(3 * MINUTE);
    expect(host.events()).toEqual(["healed"]);
  });
});

describe("the credit for a cure", () => {
  test("goes to the restart after which it passed", async () => {
    const host = await Scenario.begin();
    await host.sicken("curable");
    await host.pass();
    expect([host.messages()[0].text, host.state.lessons[0].curedBy]).toEqual([
      expect.stringContaining("was healed"),
      "restart",
    ]);
  });

  test.each([
    ["gets well by itself", (host) => host.recover()],
    ["is deployed anew", (host) => host.composeUp("good")],
  ])("does not go to heal where its restarts failed and the service then %s", async (_, mend) => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS } });
    await host.sicken("incurable");
    await host.pass();
    await mend(host);
    await host.pass();
    expect(host.messages()[1]).toMatchObject({
      event: "resolved",
      text: expect.not.stringContaining("restart"),
    });
    expect(host.state.lessons[0].curedBy).toBeUndefined();
  });

  test("does not go to a restart that a deploy came after", async () => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS } });
    await host.sicken("incurable");
    const event = { do: "deploy", service, quality: "good" };
    await host.run({ do: "watch", meanwhile: { at: { write: 1, calls: 2 }, event } });
    await host.wait(10_000);
    await host.pass();
    expect(host.messages()).toMatchObject([{ text: expect.stringContaining("not by heal's repairs") }]);
  });
});

test("each bad release is paged with its own cause and its own tries", async () => {
  const host = await Scenario.begin({ web: { allow: NO_SWAPS, attempts: 2, perHour: 10 } });
  for (const quality of ["sick", "crashing", "sick"]) await host.deploy(quality);
  const pages = host.messages().filter(({ event }) => event === "escalated");
  expect(pages.map(({ text }) => text.split("\n").slice(0, 2))).toEqual([
    [expect.stringContaining("500"), "Tried: restart 2 times."],
    [expect.stringContaining("crashed"), "Tried: start 2 times."],
    [expect.stringContaining("500"), "Tried: restart 2 times."],
  ]);
});
