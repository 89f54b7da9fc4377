import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Rulebook } from "../../src/learn/rulebook.ts";
import { verifyAudit } from "../../src/store/audit-verify.ts";
import { StateDirectory } from "../../src/store/directory.ts";
import { FileReleaseStore } from "../../src/store/release-store.ts";
import { parseState } from "../../src/store/state-file.ts";
import { policyOf } from "../support/facts.ts";
import { checkoutPath } from "../support/sandbox.ts";

// Written by heal 0.1.0 after a rollback. Never make it anew: every later version must open it whole.
const directory = new StateDirectory(checkoutPath("test/fixtures/stored-v1"));

test("a state directory of format 1 opens whole", () => {
  const state = parseState(directory.read("state.json"), "state.json");
  const releaseStore = new FileReleaseStore(directory);
  const signers = [readFileSync(directory.path("signer.pub"), "utf8")];

  expect(state.services.get("web")).toMatchObject({
    repairsAtMs: [expect.any(Number)],
    incident: { attempts: [{ action: "restart" }, { action: "rollback" }], standIn: "told" },
  });
  expect(state).toMatchObject({
    pauses: [{ service: "web" }],
    outbox: [{ message: { event: "escalated" } }],
  });
  expect(verifyAudit(directory)).toMatchObject({ ok: true, tornTail: false });
  expect(releaseStore.releases("web")).toMatchObject([
    { intact: true, release: { origin: { name: "shop:1" } } },
  ]);
  expect(releaseStore.swap("web")).toMatchObject({ phase: "serving", slots: [{ name: "web" }] });
  expect(new Rulebook(policyOf({ rules: { signers } }), directory).active(state)).toMatchObject([
    { effect: { first: "restart" } },
  ]);
});
