import { expect, onTestFinished, test } from "vitest";
import { emptyState } from "../../../src/model/state.ts";
import { Claims } from "../../../src/store/claims.ts";
import { FileLeases } from "../../../src/store/leases.ts";
import { scratchDirectory } from "./support/harness.ts";

function bed() {
  const leases = new FileLeases(scratchDirectory());
  const [mine, theirs] = ["daemon", "post-deploy"].map((loop) => new Claims(leases, { loop, runMs: 60_000 }));
  onTestFinished(() => {
    for (const claims of [mine, theirs]) claims.releaseAll();
  });
  return { leases, mine, theirs, state: emptyState() };
}

const of = (service: string | undefined, ...containers: string[]) => ({ service, containers });

test.each([
  ["the same service", of("web"), of("web"), true],
  ["another service", of("web", "web-1"), of("db", "db-1"), false],
  ["another service with the same container", of("web", "web-1"), of("front", "web-1"), true],
  ["everything, against one service", of(undefined), of("web"), true],
  ["one service, against everything", of("web"), of(undefined), true],
])("another run's claim on %s", (_, taken, wanted, conflicts) => {
  const { mine, theirs, state } = bed();
  theirs.take(state, taken);
  expect(mine.rival(state, wanted)?.loop).toBe(conflicts ? "post-deploy" : undefined);
});

test("one run never repairs one container for two services at once, but may within its own deploy", () => {
  const { mine, state } = bed();
  mine.take(state, { ...of("web", "web-1"), deploy: true });
  expect(mine.rival(state, of("front", "web-1"))).toBeUndefined();
  mine.take(state, of("web", "web-1"));
  expect([mine.rival(state, of("web", "web-1")), mine.rival(state, of("front", "web-1"))?.loop]).toEqual([
    undefined,
    "daemon",
  ]);
});

test("a claim ends with its lease, and the daemon has a lease only while it has a claim", () => {
  const { leases, mine, theirs, state } = bed();
  theirs.take(state, of("db"));
  theirs.releaseAll();
  expect(mine.rival(state, of("db"))).toBeUndefined();
  for (const name of ["web", "api"]) mine.take(state, of(name));
  mine.drop(state, "web");
  expect([state.claims.map(({ service }) => service), leases.running().length]).toEqual([["api"], 1]);
  mine.drop(state, "api");
  expect([state.claims, leases.running()]).toEqual([[], []]);
});
