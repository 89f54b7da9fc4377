import { existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeHolder, type Lease } from "../../../src/model/claim.ts";
import type { ProcessIdentity } from "../../../src/model/process.ts";
import type { StateDirectory } from "../../../src/store/directory.ts";
import {
  type LeaseRecord,
  leaseFile,
  leaseTokens,
  readLease,
  removeLease,
  runningHolders,
  writeLease,
} from "../../../src/store/lease-record.ts";
import { liveness } from "../../../src/store/process.ts";
import { acquire as acquireLease } from "./support/acquire.ts";
import { endAfterTest, scratchDirectory, until, useWorkers } from "./support/harness.ts";

const startWorker = useWorkers();
const PAST = -1000;
const readHolder = (directory: StateDirectory) => runningHolders(directory)[0];
const readRecord = (directory: StateDirectory) => readLease(directory, leaseTokens(directory)[0]);

async function acquire(directory: StateDirectory, runMs = 600_000) {
  const result = await acquireLease(directory, runMs);
  if (result.kind === "acquired") onTestFinished(() => result.lease.release());
  return result;
}

async function hold(directory: StateDirectory, runMs?: number): Promise<Lease> {
  const result = await acquire(directory, runMs);
  if (result.kind === "busy") throw new Error("the lease was busy");
  return result.lease;
}

async function heldByWorker(runMs?: number) {
  const directory = scratchDirectory();
  const holder = startWorker();
  await holder.call("acquire", directory.root, runMs);
  return { directory, holder };
}

function disguiseHolder(directory: StateDirectory, change: Partial<ProcessIdentity>): void {
  const record = readRecord(directory) as LeaseRecord;
  writeLease(directory, { ...record, process: { ...record.process, ...change } });
}

function age(directory: StateDirectory, seconds: number): void {
  const then = Date.now() / 1000 - seconds;
  for (const name of directory.list("leases")) utimesSync(directory.path("leases", name), then, then);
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
    const lease = await hold(directory);
    expect([lease.owned(), readHolder(directory)?.pid]).toEqual([true, process.pid]);
    lease.release();
    expect([lease.owned(), readHolder(directory)]).toEqual([false, undefined]);
  }
  expect(readdirSync("/proc/self/fd").length).toBe(descriptors);
  expect((await acquire(directory)).takeover).toBeUndefined();
});

test("a process that holds the lease is told busy, and does not end itself when overdue", async () => {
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

test("SIGTERM frees the lease", async () => {
  const { directory, holder } = await heldByWorker();
  await holder.kill("SIGTERM");
  expect(readHolder(directory)).toBeUndefined();
  expect(await acquire(directory)).toMatchObject({ kind: "acquired" });
});

test("a live holder keeps the lease, though frozen inside the guard with a stale mtime", async () => {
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
  expect(results.filter(({ kind }) => kind === "acquired")).toHaveLength(1);
  expect(results.flatMap(({ takeover }) => takeover ?? [])).toMatchObject([
    { cause: "ended", holder: { pid: holder.pid } },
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
    const lease = await hold(directory);
    await (step === "exit" ? holder.kill("SIGTERM") : holder.call(step));
    expect(lease.owned()).toBe(true);
  },
);

test("the lease is kept fresh after a write to its record and a blocked event loop", async () => {
  const directory = scratchDirectory();
  fakeTimers("Date", "setTimeout", "clearTimeout");
  const lease = await hold(directory);
  lease.extend(undefined);
  vi.setSystemTime(Date.now() + 120_000);
  vi.advanceTimersByTime(10_000);
  expect(statSync(directory.path(leaseFile(lease.token, "lock"))).mtime.getTime()).toBe(Date.now());
  expect(lease.owned()).toBe(true);
});

test("a displaced holder neither crashes nor brings its lease back", async () => {
  const directory = scratchDirectory();
  fakeTimers("Date", "setTimeout", "clearTimeout");
  const lease = await hold(directory);
  removeLease(directory, lease.token);
  vi.advanceTimersByTime(120_000);
  lease.extend(undefined);
  expect([lease.owned(), directory.list("leases")]).toEqual([false, []]);
});

test("a lease whose maker died half-way is taken over at once", async () => {
  const { directory, holder } = await heldByWorker();
  await holder.kill();
  directory.remove(leaseFile(leaseTokens(directory)[0], "lock"));
  expect(await acquire(directory)).toMatchObject({ kind: "acquired", takeover: { cause: "dead" } });
});

test.each(["", "null", '{"v":2}'])("a lease with the record %j is judged by freshness", async (text) => {
  const directory = scratchDirectory();
  directory.write(leaseFile("damaged", "json"), text);
  expect(readHolder(directory)).toMatchObject({ lease: "damaged" });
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
  "a deploy command keeps the lease after heal's %s",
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
  const lease = await hold(directory);
  const forget = lease.adopt(startWorker().pid, "spare");
  expect(readRecord(directory)).toMatchObject({ children: [{ fate: "spare" }] });
  forget();
  lease.release();
  expect(readHolder(directory)).toBeUndefined();
});

test("a holder is described for people", () => {
  expect(describeHolder({ loop: "watch", pid: 12, startedAtMs: 0 })).toBe(
    "watch (pid 12, since 1970-01-01 00:00:00 UTC)",
  );
  expect(describeHolder(undefined)).toBe("an unknown run");
});
