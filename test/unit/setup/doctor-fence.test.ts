import { expect, test } from "vitest";
import { systemClock } from "../../../src/cli/clock.ts";
import { Gate } from "../../../src/gate/gate.ts";
import { checkGate, checkRecursionGuard } from "../../../src/setup/doctor/fence.ts";
import { policyOf } from "../../support/facts.ts";

test("the real gate passes, even inside a maintenance window", async () => {
  const policy = policyOf({ maintenance: [{ cron: "* * * * *", forMs: 3_600_000 }] });
  expect(await checkGate(policy, systemClock)).toMatchObject([{ level: "ok" }]);
});

test("a gate that forgets one rule is found out", async () => {
  expect(
    await checkGate(
      undefined,
      systemClock,
      (writer, setting) => new Gate(writer, { ...setting, ownIds: [] }),
    ),
  ).toMatchObject([{ level: "problem", text: "The gate did not deny heal's own container." }]);
});

test("a gate that denies everything is found out", async () => {
  const findings = await checkGate(
    undefined,
    systemClock,
    (writer, setting) => new Gate(writer, { ...setting, signal: AbortSignal.abort() }),
  );
  expect(findings[0]?.text).toContain("did not pass an allowed restart");
  expect(findings[1]?.text).toContain("for the wrong reason");
});

test("a gate that acts and then says no is found out", async () => {
  const findings = await checkGate(undefined, systemClock, (writer) => ({
    perform: async () => {
      await writer.engine.start("dummy");
      return { outcome: "denied", detail: "restart is not in the allowlist" };
    },
  }));
  expect(findings[1]?.text).toBe("The gate did not deny an action outside the allowlist.");
});

test.each([0, 2])("a child that exits with %i and does not name the guard is a problem", async (code) => {
  expect(await checkRecursionGuard(["sh", "-c", `exit ${code}`])).toMatchObject([{ level: "problem" }]);
});
