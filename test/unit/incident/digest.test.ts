import { expect, test } from "vitest";
import { episodesOf, withOutage } from "../../../src/incident/digest.ts";

const entry = (second: number, kind: string, data = {}) => ({
  ...{ kind, data, incident: "web-1", service: "web", text: "down" },
  at: new Date(second * 1000).toISOString(),
});

test.each([
  ["a repair cured it", { lesson: { curedBy: "restart" } }, true],
  ["it recovered by itself", { lesson: {} }, false],
  ["a person had been called", { escalated: true, lesson: { curedBy: "restart" } }, false],
])("where %s, the digest gives heal only its due", (_, data, healed) => {
  expect(episodesOf([entry(1, "opened"), entry(2, "closed", data)])).toMatchObject([{ healed }]);
});

test("an incident that has relapsed is open again, and its length is that of all its outages", () => {
  const [episode] = episodesOf([entry(10, "opened"), entry(20, "closed"), entry(100, "opened")]);
  const down = (from: number, to: number) => ({ kind: "down", fromMs: from * 1000, toMs: to * 1000 });
  const history = new Map([["web", [down(1, 2), down(5, 20), down(95, 130)]]]);
  expect(withOutage(episode, history)).toMatchObject({
    closedAtMs: undefined,
    outage: { fromMs: 5000, downMs: 50_000 },
  });
});
