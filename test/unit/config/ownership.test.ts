import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type Lookup, ownershipProblem } from "../../../src/config/ownership.ts";
import { type Step, stepsTo } from "../../../src/config/path-steps.ts";
import { scratchDir } from "./policy-file.ts";

/** Reads `name:uid:mode` for each step down from a root directory that is root's alone. */
function cureFor(way: string, lookup: Partial<Lookup>): string | undefined {
  let path = "";
  let parent = { uid: 0, mode: 0o755 };
  const steps = way.split(" ").map((part): Step => {
    const [name, uid, mode = "755"] = part.split(":");
    path += `/${name}`;
    const step = { path, uid: Number(uid), parent };
    parent = { uid: step.uid, mode: Number.parseInt(mode, 8) };
    return step;
  });
  const usual = { file: path, byChance: false, uid: 0, env: {}, isMountPoint: () => false };
  return ownershipProblem(steps, { ...usual, ...lookup })?.cure;
}

const found = { byChance: true };
const sudo = { env: { SUDO_UID: "7" } };
const ci = { env: { CI: "true" } };
const mounted = (at: string) => ({ isMountPoint: (path: string) => path === at });

test.each([
  ["a deploy user's checkout, named", "home:0 d:7 heal.yml:7", {}],
  ["the checkout of whoever called sudo", "home:0 d:7 heal.yml:7", { ...found, ...sudo }],
  ["a user's own checkout", "home:0 d:7 heal.yml:7", { ...found, uid: 7 }],
  ["a runner's checkout in a job's container", "w:7 heal.yml:7", { ...found, ...ci }],
  ["root's file in a user's directory", "home:0 d:7 heal.yml:0", found],
  ["a file that only root can have placed", "srv:0 heal.yml:7", found],
  ["a user's own mktemp -d", "tmp:0:1777 t:7:700 heal.yml:7", { ...found, uid: 7 }],
  ["that folder under sudo", "tmp:0:1777 t:7:700 heal.yml:7", { ...found, ...sudo }],
  ["a user's file in root's mktemp -d", "tmp:0:1777 t:0:700 heal.yml:7", found],
  ["a file mounted into /tmp", "tmp:0:1777 heal.yml:7", { ...found, ...mounted("/tmp/heal.yml") }],
  ["a directory mounted into /tmp, named", "tmp:0:1777 c:7 heal.yml:7", mounted("/tmp/c")],
  ["root's checkout in an open directory", "builds:0:777 app:0:777 heal.yml:0", found],
])("accepts %s", (_name, way, lookup) => {
  expect(cureFor(way, lookup)).toBeUndefined();
});

test.each([
  ["a stranger's file in /tmp", "tmp:0:1777 heal.yml:8", { ...found, ...sudo }, "chown -h 0 /tmp/heal.yml"],
  ["that file even when named", "tmp:0:1777 heal.yml:8", {}, "out of /tmp,"],
  ["that file even in CI", "tmp:0:1777 heal.yml:8", { ...found, ...ci }, "out of /tmp,"],
  ["a stranger's folder in /tmp", "tmp:0:1777 t:8 heal.yml:0", {}, "chown -h 0 /tmp/t"],
  ["a file far below a directory with no sticky bit", "o:0:777 a:0 b:0 heal.yml:8", {}, "out of /o,"],
  ["a stranger's home", "home:0 s:8 heal.yml:8", { ...found, ...sudo }, "--policy /home/s/heal.yml"],
  ["a colleague's file in a group's directory", "srv:0:775 heal.yml:8", found, "--policy"],
  ["SUDO_UID where heal is not root", "home:0 d:7 heal.yml:7", { ...found, ...sudo, uid: 9 }, "--policy"],
  ["an odd name, with a cure that can be pasted", "a;b:8 heal.yml:8", found, "--policy '/a;b/heal.yml'"],
])("refuses %s", (_name, way, lookup, cure) => {
  expect(cureFor(way, lookup)).toContain(cure);
});

test("the steps follow links, and end with the owner of the open file", () => {
  const dir = realpathSync(scratchDir());
  mkdirSync(join(dir, "a"));
  writeFileSync(join(dir, "real.yml"), "");
  symlinkSync("../real.yml", join(dir, "a/heal.yml"));
  symlinkSync(join(dir, "a"), join(dir, "link"));
  const steps = [...stepsTo(join(dir, "link/heal.yml"), 4321)];
  const inside = steps.flatMap(({ path }) => path.split(`${dir}/`).slice(1));
  expect(inside).toEqual(["link", "a", "a/heal.yml", "real.yml"]);
  expect(steps.filter(({ uid }) => uid === 4321)).toEqual(steps.slice(-1));
});
