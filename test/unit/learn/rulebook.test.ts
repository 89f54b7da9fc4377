import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { entriesOf } from "../../../src/learn/promotion.ts";
import { Rulebook } from "../../../src/learn/rulebook.ts";
import { sign } from "../../../src/learn/signature.ts";
import { emptyState } from "../../../src/model/state.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { NOW, policyOf, serviceOf } from "../../support/facts.ts";

const RULE = "format: 1\nid: r\nversion: 1\nwhen: { service: web, symptom: http }\ndo: { first: restart }\n";

function signed(text: string) {
  const folder = mkdtempSync(join(tmpdir(), "heal-rules-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [key, file] = [join(folder, "key"), join(folder, "r.yml")];
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  writeFileSync(file, text);
  writeFileSync(`${file}.sig`, sign(text, key));
  const rules = { folder, signers: [readFileSync(`${key}.pub`, "utf8")] };
  const policy = policyOf({ rules, services: [serviceOf({}, ["restart"])] });
  const rulebook = new Rulebook(policy, new StateDirectory(folder));
  const problems = () => rulebook.all(emptyState()).map(({ problem }) => problem);
  return { folder, file, policy, rulebook, problems };
}

test("a stray copy of a rule does not hide that the rule is followed", () => {
  const { folder, file, policy, rulebook } = signed(RULE);
  copyFileSync(file, join(folder, "r-old.yml"));
  expect(rulebook.active(emptyState())).toMatchObject([{ id: "r" }]);
  expect(entriesOf([], rulebook.all(emptyState()), policy, emptyState(), NOW)).toMatchObject([
    { id: "r", state: "active" },
  ]);
});

test("a signature that could not be checked is checked again", () => {
  const { folder, problems } = signed(RULE);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("PATH", folder);
  expect(problems()).toEqual([expect.stringContaining("ssh-keygen is not installed")]);
  vi.unstubAllEnvs();
  expect(problems()).toEqual([undefined]);
});

test("a rule that was written and signed with CRLF is followed", () => {
  expect(signed(RULE.replaceAll("\n", "\r\n")).problems()).toEqual([undefined]);
});

test("a rule that git has checked out with CRLF is followed", () => {
  const { file, problems } = signed(RULE);
  for (const each of [file, `${file}.sig`])
    writeFileSync(each, readFileSync(each, "utf8").replaceAll("\n", "\r\n"));
  expect(problems()).toEqual([undefined]);
});

test.each([
  ["an edited rule", "", `${RULE}# more\n`],
  ["an empty signature", ".sig", ""],
])("%s is ignored", (_, ending, content) => {
  const { file, problems } = signed(RULE);
  writeFileSync(file + ending, content);
  expect(problems()).toEqual([expect.stringMatching(/has been edited .*, or its signature/)]);
});

test.each([
  ["first:", "frist:", "`do.frist` is not a key of a rule"],
  ["version: 1\n", "", "`version` is missing or wrong"],
  ["http }", "http, log: 12345678 }", "`when.log` must be in quotes"],
  ["format: 1", "format: [", "it is not valid YAML"],
])("a rule with %j changed to %j says what is wrong", (from, to, problem) => {
  expect(signed(RULE.replace(from, to)).problems()).toEqual([problem]);
});

test.each([
  [
    "foreign",
    "is not among the policy's rules.signers",
    ({ file }) => copyFileSync(`${signed(RULE).file}.sig`, `${file}.sig`),
  ],
  ["unsigned", "it is not signed", ({ file }) => rmSync(`${file}.sig`)],
  [
    "conflicting",
    "it conflicts with the rule",
    ({ folder }) => {
      const rival = RULE.replace("id: r", "id: s").replace("first: restart", "skip: [restart]");
      writeFileSync(join(folder, "s.yml"), rival);
      writeFileSync(join(folder, "s.yml.sig"), sign(rival, join(folder, "key")));
    },
  ],
])("a rule that is %s is not followed, and says why", (_, problem, arrange) => {
  const book = signed(RULE);
  arrange(book);
  expect(book.problems()[0]).toContain(problem);
  expect(book.rulebook.active(emptyState())).toEqual([]);
});
