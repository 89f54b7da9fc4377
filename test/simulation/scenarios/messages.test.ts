import { describe, expect, test } from "vitest";
import { statusOf } from "../../../src/incident/status.ts";
import { HOUR, MINUTE, Scenario } from "./scenario.ts";

const lastText = (host: Scenario) => host.messages().at(-1).text;

async function onStandIn() {
  const host = await Scenario.begin();
  await host.deploy("sick");
  await host.wait(3 * HOUR);
  return host;
}

describe("after three hours on a stand-in", () => {
  test("the all-clear does not call them an outage", async () => {
    const host = await onStandIn();
    await host.deploy("good");
    expect(lastText(host)).toContain("web is well again on what was deployed. The stand-in served for 3h:");
  });

  test("its failure is not laid to the rollback, and the outage counts from then", async () => {
    const host = await onStandIn();
    await host.sicken("incurable");
    await host.pass();
    expect(lastText(host)).toMatch(/known-good release that stood in.*because restart did not cure it/s);
    await host.wait(5 * MINUTE);
    await host.deploy("good");
    expect(lastText(host)).toMatch(/web is well again after 5m/);
  });

  test("the status counts only the tries at the latest release", async () => {
    const host = await onStandIn();
    await host.deploy("sick");
    const [{ attempts }] = statusOf(host.state, undefined, [], Date.now()).incidents;
    expect([host.repairs().length, attempts.map(({ action }) => action)]).toEqual([2, ["rollback"]]);
  });
});
