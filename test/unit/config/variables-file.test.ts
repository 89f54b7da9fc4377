import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { closedVariables } from "../../../src/config/closed-file.ts";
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

const UNSET = { line: 3, cause: "", cure: "", variable: "HOOK" };

// Not even root can read a directory as a file.
test.each([
  ["an unset variable and a closed file", "/dev/heal.yml", "/dev/pts", UNSET, "needs HOOK from /dev/pts"],
  ["another mistake", "/dev/heal.yml", "/dev/pts", { line: 3, cause: "", cure: "" }, undefined],
  ["no file at all", "/dev/heal.yml", "/dev/heal.env", UNSET, undefined],
  ["a policy that the file is not for", "/srv/heal.yml", "/dev/pts", UNSET, undefined],
])("the file is blamed only for its own variables: %s", (_, policy, path, problem, text) => {
  expect(closedVariables(policy, [problem], path)?.problem).toEqual(text && expect.stringContaining(text));
});
