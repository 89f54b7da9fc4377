import { chmodSync, existsSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { readAudit, readAuditBackwards } from "../../../src/store/audit-read.ts";
import { verifyAudit } from "../../../src/store/audit-verify.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { runningHolders } from "../../../src/store/lease-record.ts";
import { scratchDirectory, useWorkers } from "./support/harness.ts";

const startWorker = useWorkers();
const withCode = (code: string) => expect.objectContaining({ code });

test("readers work on a missing directory and do not make it", () => {
  const directory = new StateDirectory(scratchDirectory().path("missing"));
  expect([directory.read("a"), runningHolders(directory)]).toEqual([undefined, []]);
  expect([...directory.list("a"), ...readAudit(directory), ...readAuditBackwards(directory)]).toEqual([]);
  expect(verifyAudit(directory)).toEqual({ ok: true, entries: 0, tornTail: false });
  expect([directory.reserveReleased, directory.alarmDue(1, 10)]).toEqual([false, true]);
  expect(existsSync(directory.root)).toBe(false);
});

test("prepare makes a private directory with a real reserve", () => {
  const directory = new StateDirectory(scratchDirectory().path("new", "heal"));
  directory.prepare();
  expect(statSync(directory.root).mode & 0o7777).toBe(0o700);
  expect(statSync(directory.path("reserve")).blocks * 512).toBeGreaterThanOrEqual(4 * 1024 * 1024);
  expect(directory.reserveReleased).toBe(false);
});

test("prepare refuses a file in the way, and a directory that anyone may write", () => {
  const directory = scratchDirectory();
  directory.write("file", "");
  expect(() => new StateDirectory(directory.path("file")).prepare()).toThrow(withCode("state-unusable"));
  chmodSync(directory.root, 0o777);
  expect(() => directory.prepare()).toThrow(/Anyone may write.*\n.*chmod o-rwx/);
});

test("drafts are not listed, and old ones are swept", () => {
  const directory = scratchDirectory();
  const [old, young] = [".draft-0000000000000000", ".draft-1111111111111111"];
  for (const name of [old, young]) directory.write(`jobs/${name}`, "");
  utimesSync(directory.path("jobs", old), 1, 1);
  directory.prepare();
  expect([directory.list("jobs"), readdirSync(directory.path("jobs"))]).toEqual([[], [young]]);
});

test("writes, lists and removes", () => {
  const directory = scratchDirectory();
  directory.write("outbox/2", "old");
  directory.write("outbox/2", Buffer.from("né"));
  directory.write("outbox/1", "");
  expect([directory.read("outbox/2"), directory.list("outbox")]).toEqual(["né", ["1", "2"]]);
  directory.remove("outbox/1");
  directory.remove("outbox/1");
  expect(directory.list("outbox")).toEqual(["2"]);
  expect(() => directory.path("outbox", "../../elsewhere")).toThrow(withCode("usage"));
});

test("setting aside twice keeps both files", () => {
  const directory = scratchDirectory();
  const paths = ["first", "second"].map((text) => {
    directory.write("state.json", text);
    return directory.setAside("state.json");
  });
  expect(paths.map((path) => readFileSync(path, "utf8"))).toEqual(["first", "second"]);
  expect(directory.read("state.json")).toBeUndefined();
});

test("an alarm stands from when it is sent until it is reset, whatever touches its file", () => {
  const directory = scratchDirectory();
  directory.prepare();
  utimesSync(directory.path("alarm"), 1, 1);
  expect(directory.alarmed).toBe(false);
  directory.alarmDue(100_000, 60_000);
  expect(directory.alarmed).toBe(true);
  directory.resetAlarm();
  expect([directory.alarmed, directory.alarmDue(100_001, 60_000)]).toEqual([false, true]);
});

test("an alarm is due at first, after its interval, and when the clock was set back", () => {
  const directory = scratchDirectory();
  directory.prepare();
  const due = [1000, 60_999, 61_000, 62_000, 500].map((nowMs) => directory.alarmDue(nowMs, 60_000));
  expect(due).toEqual([true, false, true, false, true]);
});

test.each([
  ["private", 0o755, 0o000, ["file 600", "folder 700"]],
  ["private", 0o700, 0o277, ["file 600", "folder 700"]],
  ["shared", 0o775, 0o000, ["file 660", "folder 2770"]],
  ["shared", 0o2770, 0o077, ["file 660", "folder 2770"]],
])("a %s directory's modes do not depend on the umask (%#)", async (_, mode, umask, expected) => {
  const directory = scratchDirectory();
  chmodSync(directory.root, mode);
  expect(await startWorker().call("useEverything", directory.root, umask)).toBe(umask);
  const modes = readdirSync(directory.root, { recursive: true, encoding: "utf8" }).map((name) => {
    const found = statSync(directory.path(name));
    return `${found.isDirectory() ? "folder" : "file"} ${(found.mode & 0o7777).toString(8)}`;
  });
  expect([...new Set(modes)].sort()).toEqual(expected);
});
