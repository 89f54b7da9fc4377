import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import * as files from "../../../src/config/file.ts";
import { declaredStateDir, loadPolicy } from "../../../src/config/load.ts";
import { refusal, scratchDir, sourceOf, top } from "./policy-file.ts";

test("looks at the named file, then the working directory, then the system's", () => {
  const here = sourceOf(top());
  const system = join(sourceOf(top()).cwd, "heal.yml");
  const bare = { cwd: scratchDir(), env: {} };
  expect(files.findPolicyFile({ ...here, file: "other.yml" }, system)).toBe(join(here.cwd, "other.yml"));
  expect(files.findPolicyFile(here, system)).toBe(join(here.cwd, "heal.yml"));
  expect(files.findPolicyFile(bare, system)).toBe(system);
  expect(files.findPolicyFile(bare, join(bare.cwd, "absent.yml"))).toBeUndefined();
});

test("with no file, labelled containers are watched", () => {
  vi.spyOn(files, "findPolicyFile").mockReturnValueOnce(undefined);
  const policy = loadPolicy({ cwd: scratchDir(), env: {} });
  expect(policy).toMatchObject({ services: [], labelled: true, notify: [] });
  expect(policy.file).toBeUndefined();
});

test("a named file that is missing is an error", () => {
  expect(refusal({ ...sourceOf(top()), file: "other.yml" }).problem).toMatch(/^other.yml: .*does not exist/);
});

test.each<[string, (file: string) => unknown, string]>([
  ["a broken link", (file) => symlinkSync("gone", file), "broken link"],
  ["a link to itself", (file) => symlinkSync("heal.yml", file), "cannot be read (ELOOP)"],
  ["a directory", (file) => mkdirSync(file), "is a directory"],
  ["an endless device", (file) => symlinkSync("/dev/zero", file), "may never end"],
  ["a pipe with no writer", (file) => execFileSync("mkfifo", [file]), "may never end"],
])("%s is an error, not a reason to look further", (_name, create, cause) => {
  const cwd = scratchDir();
  create(join(cwd, "heal.yml"));
  expect(refusal({ cwd, env: {} }).problem).toContain(cause);
  expect(declaredStateDir({ cwd, env: {} })).toBeUndefined();
});

test("1 MB is the limit", () => {
  const padded = (bytes: number) => sourceOf(top("#").padEnd(bytes, "x"));
  expect(loadPolicy(padded(1024 * 1024)).services).toEqual([]);
  expect(refusal(padded(1024 * 1024 + 1)).problem).toContain("larger than 1 MB");
});

test("a file that anyone may write is not believed, though a group may write one", () => {
  const open = sourceOf(top("state_dir: /s"), {}, 0o666);
  expect(refusal(open).cure).toContain("chmod o-w");
  expect(declaredStateDir(open)).toBeUndefined();
  expect(loadPolicy(sourceOf(top("state_dir: /s"), {}, 0o664)).stateDir).toBe("/s");
});

test("another encoding is named", () => {
  expect(refusal(sourceOf(Buffer.from(`\uFEFF${top()}`, "utf16le"))).problem).toContain("not UTF-8");
});

test("a relative state_dir starts at the policy", () => {
  const { cwd } = sourceOf(top("state_dir: state"));
  const source = { file: join(cwd, "heal.yml"), cwd: scratchDir(), env: {} };
  expect(loadPolicy(source).stateDir).toBe(join(cwd, "state"));
  expect(declaredStateDir(source)).toBe(join(cwd, "state"));
});

test.each([
  ["beside an unknown key", top("state_dir: /s", "servics:"), "/s"],
  ["beside an unset variable", top("state_dir: ${DIR}/s", "notify: ${UNSET}"), "/d/s"],
  ["after a syntax error", top("services: [", 'state_dir: "/s" # here'), "/s"],
  ["through an alias", top("x-dir: &dir /s", "state_dir: *dir"), "/s"],
  ["not where it needs an unset variable", top("state_dir: ${UNSET}/s"), undefined],
  ["not where it is no path", top("state_dir: [a]"), undefined],
  ["not in an empty file", "", undefined],
])("finds state_dir %s", (_name, text, expected) => {
  expect(declaredStateDir(sourceOf(text, { DIR: "/d" }))).toBe(expected);
});

test("a relative browser starts at the policy, and a bare name is left to PATH", () => {
  const { cwd } = sourceOf(top("browser: bin/chrome"));
  const source = { file: join(cwd, "heal.yml"), cwd: scratchDir(), env: {} };
  expect(loadPolicy(source).browser).toBe(join(cwd, "bin/chrome"));
  expect(loadPolicy(sourceOf(top("browser: chrome"))).browser).toBe("chrome");
});
