import { existsSync, openSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { StateDirectory } from "../../../src/store/directory.ts";
import { withGuard } from "../../../src/store/guard.ts";
import { endAfterTest, scratchDirectory, until, useWorkers } from "./support/harness.ts";

const startWorker = useWorkers();

test("is re-entrant, also through another path to the directory", () => {
  const directory = scratchDirectory();
  symlinkSync(directory.root, directory.path("alias"));
  const alias = new StateDirectory(directory.path("alias"));
  expect(directory.guarded(() => alias.guarded(() => "inside", 1000))).toBe("inside");
});

test("is freed when the work throws", async () => {
  const directory = scratchDirectory();
  expect(() => directory.guarded(() => JSON.parse("{"))).toThrow(SyntaxError);
  expect(await startWorker().call("acquire", directory.root)).toMatchObject({ kind: "acquired" });
});

test("keeps others out while its holder is frozen, and is freed by kill -9", async () => {
  const directory = scratchDirectory();
  const holder = startWorker();
  void holder.call("freezeInGuard", directory.root);
  await until(() => existsSync(directory.path("frozen")));
  expect(() => directory.guarded(() => "inside", 100)).toThrow(
    expect.objectContaining({ code: "state-busy" }),
  );
  await holder.kill();
  expect(directory.guarded(() => "inside")).toBe("inside");
});

test("is not inherited by a child", async () => {
  const directory = scratchDirectory();
  const { pid } = endAfterTest(await startWorker().call("startChildInGuard", directory.root));
  const opened = () => readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
  await expect.poll(opened).not.toContain(directory.path("guard"));
});

test("names the cure where flock is missing", () => {
  const directory = scratchDirectory();
  const path = directory.path("guard");
  const guard = { path, open: () => openSync(path, "w"), folders: [directory.root] };
  expect(() => withGuard(guard, () => "inside")).toThrow(/found none.*\nInstall util-linux/);
});
