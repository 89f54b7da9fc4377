import { existsSync, mkdirSync, readdirSync, statSync, utimesSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import type { ProcessIdentity } from "../../../src/model/process.ts";
import type { StateDirectory } from "../../../src/store/directory.ts";
import { acquireLock, describeHolder, type Lock, readHolder } from "../../../src/store/lock.ts";
import { type LockRecord, readRecord, writeRecord } from "../../../src/store/lock-record.ts";
import { liveness } from "../../../src/store/process.ts";
import { endAfterTest, scratchDirectory, until, useWorkers } from "./support/harness.ts";

const startWorker = useWorkers();
const PAST = -1000;

async function acquire(directory: StateDirectory, runMs = 600_000) {
  const result = await acquireLock(directory, { loop: "smart", runMs });
  if (result.kind === "acquired") onTestFinished(() => result.lock.release());
  return result;
}

async function hold(directory: StateDirectory, runMs?: number): Promise<Lock> {
  const result = await acquire(directory, runMs);
  if (result.kind === "busy") throw new Error("the lock was busy");
  return result.lock;
}

async function heldByWorker(runMs?: number) {
  const directory = scratchDirectory();
  const holder = startWorker();
  await holder.call("acquire", directory.root, runMs);
  return { directory, holder };
}

function disguiseHolder(directory: StateDirectory, change: Partial<ProcessIdentity>): void {
  const record = readRecord(directory) as LockRecord;
  writeRecord(directory, { ...record, process: { ...record.process, ...change } });
}

function age(directory: StateDirectory, seconds: number): void {
  const then = Date.now() / 1000 - seconds;
  utimesSync(directory.path("lock"), then, then);
}

function fakeTimers(...toFake: ("Date" | "setTimeout" | "clearTimeout")[]): void {
  vi.useFakeTimers({ toFake, now: Date.now() });
  onTestFinished(() => void vi.useRealTimers());
}

test("one process acquires and releases many times, and leaks no descriptor", async () => {
  const directory = scratchDirectory();
  (await hold(directory)).release();
  const descriptors = readdirSync("/proc/self/fd").length;
  for (let round = 0; round < 20; round++) {
    const lock = await hold(directory);
    expect([lock.owned(), readHolder(directory)?.pid]).toEqual([true, process.pid]);
    lock.release();
    expect([lock.owned(), readHolder(directory)]).toEqual([false, undefined]);
  }
  expect(readdirSync("/proc/self/fd").length).toBe(descriptors);
  expect(await acquire(directory)).not.toHaveProperty("takeover");
});

test("a process that holds the lock is told busy, and does not end itself when overdue", async () => {
  const directory = scratchDirectory();
  await hold(directory, PAST);
  expect(await acquire(directory)).toMatchObject({ kind: "busy", overdue: true });
});

test("a killed holder is no holder, and is taken over at once", async () => {
  const { directory, holder } = await heldByWorker();
  await holder.kill();
  expect(readHolder(directory)).toBeUndefined();
  expect(await acquire(directory)).toMatchObject({
    takeover: { cause: "dead", holder: { loop: "watch", pid: holder.pid } },
  });
});

test("SIGTERM frees the lock", async () => {
  const { directory, holder } = await heldByWorker();
  await holder.kill("SIGTERM");
  expect(existsSync(directory.path("lock"))).toBe(false);
});

test("a live holder keeps the lock, though frozen inside the guard with a stale mtime", async () => {
  const { directory, holder } = await heldByWorker();
  const thawed = holder.call("freezeInGuard", directory.root);
  await until(() => existsSync(directory.path("frozen")));
  age(directory, 3600);
  expect(await acquire(directory)).toMatchObject({
    kind: "busy",
    holder: { pid: holder.pid },
    overdue: false,
  });
  const nudging = setInterval(() => holder.child.kill("SIGCONT"), 10);
  await thawed.finally(() => clearInterval(nudging));
  expect(await holder.call("owned")).toBe(true);
});

test("a jump of the wall clock ends nobody", async () => {
  const { directory } = await heldByWorker();
  fakeTimers("Date");
  vi.setSystemTime(Date.now() + 86_400_000);
  expect(await acquire(directory)).toMatchObject({ kind: "busy", overdue: false });
});

test("a holder frozen inside the guard past its deadline is ended, and the one winner learns so", async () => {
  const { directory, holder } = await heldByWorker(PAST);
  void holder.call("freezeInGuard", directory.root);
  await until(() => existsSync(directory.path("frozen")));
  const results = await Promise.all([1, 2, 3, 4].map(() => startWorker().call("acquire", directory.root)));
  expect(results.filter(({ kind }) => kind === "acquired")).toMatchObject([
    { takeover: { cause: "ended", holder: { pid: holder.pid } } },
  ]);
  expect(await holder.exited).toEqual([null, "SIGKILL"]);
});

test("an overdue holder that may not be signalled is reported", async () => {
  const { directory } = await heldByWorker(PAST);
  const kill = vi.spyOn(process, "kill").mockImplementation(() => {
    throw Object.assign(new Error("kill EPERM"), { code: "EPERM" });
  });
  const result = await acquire(directory).finally(() => kill.mockRestore());
  expect(result).toMatchObject({ kind: "busy", overdue: true });
});

test.each([600_000, undefined])("extend(%s) lifts a deadline", async (runMs) => {
  const { directory, holder } = await heldByWorker(PAST);
  await holder.call("extend", runMs);
  expect(await acquire(directory)).toMatchObject({ kind: "busy", overdue: false });
});

test.each([
  ["a reused pid", { startTicks: 1 }],
  ["another boot", { bootId: "earlier" }],
])("%s is a dead holder, and the process that has the pid now is left alone", async (_, change) => {
  const { directory, holder } = await heldByWorker(PAST);
  disguiseHolder(directory, change);
  expect(await acquire(directory)).toMatchObject({ takeover: { cause: "dead" } });
  expect(await holder.call("owned")).toBe(false);
});

test("a foreign holder is judged by freshness alone and never signalled", async () => {
  const { directory, holder } = await heldByWorker(PAST);
  holder.child.kill("SIGSTOP");
  disguiseHolder(directory, { pidNamespace: "pid:[1]" });
  age(directory, 25);
  expect(await acquire(directory)).toMatchObject({ kind: "busy", overdue: false });
  age(directory, 31);
  expect(await acquire(directory)).toMatchObject({ takeover: { cause: "stale" } });
  holder.child.kill("SIGCONT");
  expect(await holder.call("owned")).toBe(false);
});

test.each(["extend", "release", "exit"] as const)(
  "a displaced holder's %s spares its successor",
  async (step) => {
    const { directory, holder } = await heldByWorker();
    disguiseHolder(directory, { startTicks: 1 });
    const lock = await hold(directory);
    await (step === "exit" ? holder.kill("SIGTERM") : holder.call(step));
    expect(lock.owned()).toBe(true);
  },
);

test("the lock is kept fresh after a write to its record and a blocked event loop", async () => {
  const directory = scratchDirectory();
  fakeTimers("Date", "setTimeout", "clearTimeout");
  const lock = await hold(directory);
  lock.extend(undefined);
  vi.setSystemTime(Date.now() + 120_000);
  vi.advanceTimersByTime(10_000);
  expect(statSync(directory.path("lock")).mtime.getTime()).toBe(Date.now());
  expect(lock.owned()).toBe(true);
});

test("a displaced holder neither crashes nor refreshes its successor's lock", async () => {
  const directory = scratchDirectory();
  fakeTimers("Date", "setTimeout", "clearTimeout");
  const lock = await hold(directory);
  directory.remove("lock");
  mkdirSync(directory.path("lock"));
  utimesSync(directory.path("lock"), 1, 1);
  vi.advanceTimersByTime(120_000);
  expect([lock.owned(), statSync(directory.path("lock")).mtimeMs]).toEqual([false, 1000]);
});

test("a lock whose maker died half-way is taken over at once", async () => {
  const directory = scratchDirectory();
  mkdirSync(directory.path("lock"));
  expect(await acquire(directory)).toMatchObject({ takeover: { cause: "dead", holder: undefined } });
});

test.each(["", "null", '{"v":2}'])("a lock with the record %j is judged by freshness", async (text) => {
  const directory = scratchDirectory();
  directory.write("lock/holder.json", text);
  expect(await acquire(directory)).toEqual({ kind: "busy", holder: undefined, overdue: false });
  age(directory, 31);
  expect(await acquire(directory)).toMatchObject({ takeover: { cause: "stale" } });
});

test("a dead holder's remedy is ended at takeover", async () => {
  const { directory, holder } = await heldByWorker();
  const child = endAfterTest(await holder.call("startChild", "end"));
  await holder.kill();
  expect(liveness(child)).toBe("alive");
  expect(await acquire(directory)).toMatchObject({ kind: "acquired" });
  await expect.poll(() => liveness(child)).toBe("dead");
});

test.each(["SIGKILL", "SIGTERM"] as const)(
  "a deploy command keeps the lock after heal's %s",
  async (signal) => {
    const { directory, holder } = await heldByWorker();
    const child = endAfterTest(await holder.call("startChild", "spare"));
    await holder.kill(signal);
    expect(await acquire(directory)).toMatchObject({ kind: "busy", holder: { survivorPid: child.pid } });
    process.kill(child.pid);
    await until(() => liveness(child) === "dead");
    expect(await acquire(directory)).toMatchObject({ takeover: { cause: "dead" } });
  },
);

test("a forgotten child no longer keeps the lock", async () => {
  const directory = scratchDirectory();
  const lock = await hold(directory);
  const forget = lock.adopt(startWorker().pid, "spare");
  expect(readRecord(directory)).toMatchObject({ children: [{ fate: "spare" }] });
  forget();
  lock.release();
  expect(readHolder(directory)).toBeUndefined();
});

test("a holder is described for people", () => {
  expect(describeHolder({ loop: "watch", pid: 12, startedAtMs: 0 })).toBe(
    "watch (pid 12, since 1970-01-01 00:00:00 UTC)",
  );
  expect(describeHolder(undefined)).toBe("an unknown run");
});
