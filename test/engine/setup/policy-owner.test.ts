import {
  chmodSync,
  chownSync,
  existsSync,
  lchownSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { inlineTest as test } from "../../support/bed.ts";

const OTHER = 4321;

test("another user's policy in a shared directory runs nothing", async ({ heal, app, expect }) => {
  const web = await app("web");
  const mark = join(heal.dir, "ran");
  const remedies = { mark: { run: ["touch", mark] } };
  await heal.adopt({ services: { web: { container: web.name, allow: ["mark"], remedies, attempts: 1 } } });
  await web.crash();
  chmodSync(heal.dir, 0o1777);
  chownSync(heal.policyFile, OTHER, OTHER);
  for (const args of [[], ["--policy", heal.policyFile]]) {
    const { code, stderr } = await heal.run(...args);
    expect(code).toBe(2);
    expect(stderr).toContain(`sudo chown -h 0 ${heal.policyFile}`);
  }
  expect(existsSync(mark)).toBe(false);

  heal.env.SUDO_UID = `${OTHER}`;
  await heal.run();
  expect(existsSync(mark)).toBe(true);
});

test("another user's link in a shared directory is not followed", async ({ heal, expect }) => {
  heal.policy({});
  chmodSync(heal.dir, 0o1777);
  renameSync(heal.policyFile, join(heal.dir, "old.yml"));
  symlinkSync("old.yml", heal.policyFile);
  expect((await heal.run("status")).code).toBe(0);
  lchownSync(heal.policyFile, OTHER, OTHER);
  // With fs.protected_symlinks, the kernel refuses it first.
  expect((await heal.run("status")).stderr).toMatch(/belongs to another user|EACCES/);
});

test("a colleague's policy counts once it is named, or in CI", async ({ heal, expect }) => {
  heal.policy({});
  chmodSync(heal.dir, 0o775);
  chownSync(heal.policyFile, OTHER, OTHER);
  heal.env.CI = "";
  expect(await heal.run("status")).toMatchObject({ code: 2, stderr: expect.stringContaining("--policy") });
  expect((await heal.run("status", "--policy", "heal.yml")).code).toBe(0);
  heal.env.CI = "true";
  expect((await heal.run("status")).code).toBe(0);
});

test("a bind-mounted policy counts whoever owns it", async ({ heal, expect }) => {
  heal.policy({});
  const target = join(heal.dir, "a mount.yml");
  writeFileSync(target, "");
  chmodSync(heal.dir, 0o1777);
  chownSync(heal.policyFile, OTHER, OTHER);
  heal.command = ["unshare", "--mount", "sh", "-c", 'mount --bind heal.yml "$0" && exec heal "$@"', target];
  expect(await heal.run("status", "--policy", target)).toMatchObject({ code: 0, stderr: "" });
});
