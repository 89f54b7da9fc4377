import { expect, test } from "vitest";
import { DEFAULT_WAITS, HOUR, MINUTE, NO_SWAPS, Scenario } from "./scenario.ts";

// A dependent that has run well beside its dependency's open incident has not run well without that dependency.

const web = { allow: NO_SWAPS, policy: DEFAULT_WAITS };

async function bothFail(host: Scenario, forMs: number) {
  await host.sicken("incurable", "db");
  await host.sicken("curable");
  await host.wait(forMs);
}

test("a dependent is left alone through each flap of its dependency", async () => {
  const host = await Scenario.begin({ webNeedsDb: true, web, db: { allow: [], policy: DEFAULT_WAITS } });
  await host.daemon();
  for (let flaps = 0; flaps < 5; flaps++) {
    await bothFail(host, 30_000);
    await host.recover("db");
    await host.recover();
    await host.wait(30_000);
  }
  expect([host.repairs(), host.events("db")]).toEqual([[], ["escalated", "resolved", "escalated"]]);
});

test("a dependent is left alone when its dependency's stand-in fails", async () => {
  const host = await Scenario.begin({ webNeedsDb: true, web, db: { policy: DEFAULT_WAITS } });
  await host.run({ do: "heal deploy", service: "db", quality: "sick" });
  await host.wait(HOUR);
  await host.daemon();
  await host.wait(MINUTE);
  expect(host.incident("db").state).toBe("fallback");
  await bothFail(host, 3 * MINUTE);
  expect(host.repairs()).toEqual([]);
});
