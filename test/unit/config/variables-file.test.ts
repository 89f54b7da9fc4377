import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { variablesFor } from "../../../src/config/variables-file.ts";

const HOOK = "HOOK='https://hooks.example/?a=1&b=2'\n";

test.each([
  ["the policy beside the file gets its values", HOOK, "heal.yml", {}, "https://hooks.example/?a=1&b=2"],
  ["the shell's own value comes first", HOOK, "heal.yml", { HOOK: "mine" }, "mine"],
  ["unless it is empty", "HOOK=theirs\n", "heal.yml", { HOOK: "" }, "theirs"],
  ["a policy elsewhere gets none", HOOK, "trial/heal.yml", {}, undefined],
  ["a file that needs a shell gives none", 'HOOK="$BASE/x"\n', "heal.yml", {}, undefined],
])("%s", (_, text, policy, env, expected) => {
  const folder = mkdtempSync(join(tmpdir(), "heal-variables-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "heal.env"), text);
  expect(variablesFor(join(folder, policy), env, join(folder, "heal.env")).HOOK).toBe(expected);
});
