import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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
  return { mine: open(), other: open(), file: join(root, "state.json") };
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
