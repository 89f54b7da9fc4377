import { describe, expect, test } from "vitest";
import { DEFAULT_WAITS, MINUTE, NO_SWAPS, Scenario } from "./scenario.ts";

const service = "web";
const patient = (web = {}, rest = {}) => ({ web: { policy: DEFAULT_WAITS, ...web }, ...rest });

describe("a release that crashes only while its dependency is away stays", () => {
  test.each([
    ["unless-stopped", "heal deploy", []],
    ["unless-stopped", "deploy", []],
    ["no", "heal deploy", ["start"]],
    ["no", "deploy", ["start"]],
  ])("with the restart policy %s, after %s", async (restart, how, repairs) => {
    const host = await Scenario.begin(
      patient({ restart }, { webNeedsDb: true, db: { policy: DEFAULT_WAITS } }),
    );
    await host.daemon();
    await host.composeUp("good", { warmUp: { ms: 9000 } }, "db");
    host.do({ do: how, service, quality: "crashing", program: { imageId: "web-new" } });
    await host.wait(MINUTE, () => host.serves("db"));
    host.world.front(service).program.quality = "good";
    await host.wait(2 * MINUTE);
    expect([host.repairs(), host.image(), host.serves()]).toEqual([repairs, "web-new", true]);
  });

  test.each(["unless-stopped", "no"])("but goes back if it crashes after that too (%s)", async (restart) => {
    const host = await Scenario.begin(
      patient({ restart }, { webNeedsDb: true, db: { policy: DEFAULT_WAITS } }),
    );
    await host.composeUp("good", { warmUp: { ms: 9000 } }, "db");
    await host.deploy("crashing");
    expect([host.image(), host.serves()]).toEqual(["web-v1", true]);
  });
});

describe("a slow start", () => {
  test("is learned where Docker's healthcheck passes after heal's checks", async () => {
    const host = await Scenario.begin(patient({ checks: "both" }));
    await host.deploy("good", { warmUp: { ms: 8500, status: 500 } });
    await host.deploy("good", { warmUp: { ms: 25_000, status: 500 } });
    expect([host.repairs(), host.image()]).toEqual([[], "web-v4"]);
  });

  test("keeps its `settle` where Docker's healthcheck is the only check", async () => {
    const host = await Scenario.begin(patient({ checks: "healthcheck" }));
    await host.deploy("good", { warmUp: { ms: 25_000 } });
    expect([host.repairs(), host.image()]).toEqual([[], "web-v3"]);
    await host.deploy("sick");
    expect([host.repairs(), host.serves()]).toEqual([["rollback"], true]);
  });

  test.each([
    ["the daemon", 21_000, undefined, ["restart"]],
    ["a pass", 21_000, undefined, ["restart"]],
    ["the daemon", 51_000, MINUTE, ["restart"]],
    ["the daemon", 51_000, undefined, ["restart", "restart"]],
  ])("after a restart by %s, of %i ms, keeps its `settle` of %s", async (by, ms, settleMs, repairs) => {
    const policy = { ...DEFAULT_WAITS, settleMs };
    const host = await Scenario.begin(patient({ checks: "both", allow: NO_SWAPS, attempts: 2, policy }));
    host.world.front(service).program.warmUp = { ms };
    if (by === "the daemon") await host.daemon();
    await host.sicken("curable");
    if (by === "a pass") await host.pass();
    await host.wait(2 * MINUTE);
    expect([host.repairs(), host.serves()]).toEqual([repairs, true]);
  });

  test.each(["both", "healthcheck"])("of a stand-in outlasts Docker's unhealthy (%s)", async (checks) => {
    const host = await Scenario.begin(patient({ checks }));
    host.world.front(service).program.warmUp = { ms: 20_000 };
    await host.deploy("crashing");
    expect([host.repairs(), host.image(), host.serves()]).toEqual([["rollback"], "web-v1", true]);
  });
});

test("a companion that the deploy did not change stays, and pages nobody", async () => {
  const host = await Scenario.begin({ web: { policy: { together: ["db"] } } });
  await host.deploy("sick");
  await host.pass();
  expect([host.image(), host.repairs("db"), host.events("db")]).toEqual(["web-v1", [], []]);
  expect(host.messages()[0].text).not.toContain("db");
});

test("a service that flaps past `page_after` keeps its incident", async () => {
  const policy = { pageAfterMs: 5000, settleMs: MINUTE };
  const host = await Scenario.begin({ web: { policy } });
  host.world.front(service).program.warmUp = { ms: 20_000 };
  await host.daemon();
  for (let flaps = 0; flaps < 3; flaps++) {
    await host.crash();
    await host.wait(MINUTE);
  }
  await host.wait(10 * MINUTE);
  expect(host.events()).toEqual(["escalated", "resolved", "escalated", "resolved"]);
  expect(new Set(host.messages().map(({ incident }) => incident)).size).toBe(1);
});

test("a release that is caught at its second crash goes back, and the gate does not deny that", async () => {
  const host = await Scenario.begin(patient({ restart: "unless-stopped" }));
  await host.daemon();
  await host.composeUp("good", { warmUp: { ms: MINUTE } });
  await host.crash();
  await host.crash();
  expect([host.repairs(), host.image(), host.serves()]).toEqual([["emergency"], "web-v1", true]);
});

test("one pass waits out the settle of a new release that Docker calls unhealthy, and then goes back", async () => {
  const host = await Scenario.begin({ web: { checks: "healthcheck" } });
  await host.composeUp("sick");
  await host.wait(MINUTE, () => host.world.front(service).health?.status === "unhealthy");
  await host.pass();
  expect([host.repairs(), host.image()]).toEqual([["emergency"], "web-v1"]);
});
