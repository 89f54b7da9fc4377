import { expect, test } from "vitest";
import { statusOf } from "../../../src/incident/status.ts";
import { editRecord, emptyState } from "../../../src/model/state.ts";
import { NOW, policyOf } from "../../support/facts.ts";

const incident = { id: "web-1", reason: "down", openedAtMs: 0, attempts: [], affected: [] };

test.each([
  ["this policy's, however long ago", "/etc/heal/heal.yml", 86_400_000, undefined, ["web"]],
  ["another policy's, within the hour", undefined, 3_599_999, undefined, ["web"]],
  ["another policy's, an hour ago", undefined, 3_600_000, undefined, []],
  ["another policy's, with an open incident", undefined, 86_400_000, incident, ["web"]],
])("a service whose last look was %s", (_, policyFile, agoMs, open, shown) => {
  const state = emptyState();
  const last = { state: "healed", reason: "", atMs: NOW - agoMs, policyFile };
  Object.assign(editRecord(state, "web"), { last, incident: open });
  const { services } = statusOf(state, policyOf({ file: "/etc/heal/heal.yml" }), [], NOW);
  expect(services.map(({ name }) => name)).toEqual(shown);
});
