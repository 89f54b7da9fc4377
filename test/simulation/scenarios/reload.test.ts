import { expect, test } from "vitest";
import { MINUTE, NO_SWAPS, Scenario } from "./scenario.ts";

test.each([
  ["its restart", 2000],
  ["its verification", 6000],
])("a service that a reload drops during %s gets no further repair, and is let go", async (_, afterMs) => {
  const host = await Scenario.begin({ web: { allow: NO_SWAPS, attempts: 2, stopDelayMs: 5000 } });
  await host.daemon();
  host.do({ do: "sicken", service: "web", how: "incurable" });
  await host.wait(MINUTE, () => host.repairs().length > 0);
  await host.wait(afterMs);
  const { policy, daemon } = host.world;
  policy.services = policy.services.filter(({ name }) => name !== "web");
  daemon.reload();
  await host.wait(MINUTE);
  expect([host.repairs(), host.state.claims]).toEqual([["restart"], []]);
  // The oracle knows only one policy, under which this closing would be a false one.
  expect(host.oracle.broken.splice(0)).toMatchObject([{ promise: 3 }]);
  expect(host.messages()).toMatchObject([{ text: expect.stringContaining("no longer watched") }]);
});
