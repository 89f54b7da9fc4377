import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { rebuildState } from "../../../src/incident/rebuild.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { FileStateStore } from "../../../src/store/state-store.ts";

function twoLedgers() {
  const root = mkdtempSync(join(tmpdir(), "heal-store-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const open = () => new FileStateStore(new StateDirectory(root), { nowMs: () => 0 }, rebuildState);
  return { mine: open(), other: open(), root, file: join(root, "state.json") };
}

const pauseUntil = (store, untilMs: number) =>
  store.change(({ state }) => Object.assign(state, { pauses: [{ untilMs }] }));

test("a read shows another process's change at once, also one that keeps the file's size", () => {
  const { mine, other } = twoLedgers();
  for (const untilMs of [1, 2, 1, 3]) {
    pauseUntil(other, untilMs);
    expect(mine.read().pauses).toEqual([{ untilMs }]);
  }
});

test("damage behind an unchanged checksum is never believed, and the next change finds it", () => {
  const { mine, file } = twoLedgers();
  pauseUntil(mine, 1);
  writeFileSync(file, readFileSync(file, "utf8").replace('"untilMs":1', '"untilMs":2'));

  expect(mine.read().pauses).not.toContainEqual({ untilMs: 2 });
  expect(mine.change(({ state }) => state.damage.join(" "))).toContain("was corrupt");
});

test.each([
  ["cut short", '{"v":1,"serv'],
  ["empty", ""],
  ["of the wrong shape", '{"v":1,"services":7}'],
])("state that is %s is set aside, and rebuilt as corrupt", (_, text) => {
  const { mine, other, root, file } = twoLedgers();
  pauseUntil(other, 1);
  writeFileSync(file, text);

  const { damage, budgetsLost } = mine.change(({ state }) => state);

  expect(damage.join(" ")).toContain("was corrupt");
  // With no audit log to count repairs from, no budget is refilled.
  expect(budgetsLost).toBeDefined();
  const aside = readdirSync(root).filter((name) => name.startsWith("state.json."));
  expect(aside.map((name) => readFileSync(join(root, name), "utf8"))).toEqual([text]);
});
