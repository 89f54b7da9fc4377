import { afterEach, expect, test, vi } from "vitest";
import { AuditLog } from "../../../src/store/audit.ts";
import { verifyAudit } from "../../../src/store/audit-verify.ts";
import { acquire } from "./support/acquire.ts";
import { scratchDirectory } from "./support/harness.ts";

// A small disk cannot be mounted without root. Like a real one, this takes part of a write and then fails.
const disk = vi.hoisted(() => ({ free: Number.POSITIVE_INFINITY, code: "ENOSPC" }));

vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  return {
    ...fs,
    statfsSync: () => ({ bavail: disk.free, bsize: 1 }),
    writeSync(fd: number, data: Buffer, offset: number) {
      if (disk.free === 0) throw Object.assign(new Error(disk.code), { code: disk.code, syscall: "write" });
      const written = fs.writeSync(fd, data, offset, Math.min(disk.free, data.length - offset));
      disk.free -= written;
      return written;
    },
    rmSync(path: string, options: object) {
      disk.free += fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      fs.rmSync(path, options);
    },
  };
});

afterEach(() => {
  disk.free = Number.POSITIVE_INFINITY;
  disk.code = "ENOSPC";
});

const full = expect.objectContaining({ code: "state-full" });
const note = [{ kind: "notice" as const, text: "hello" }];

function prepared() {
  const directory = scratchDirectory();
  directory.prepare();
  return directory;
}

test.each(["ENOSPC", "EDQUOT"])("%s releases the reserve, which returns only with ample room", (code) => {
  const directory = prepared();
  Object.assign(disk, { free: 3, code });
  directory.write("state.json", "the new state");
  expect([directory.read("state.json"), directory.reserveReleased]).toEqual(["the new state", true]);
  disk.free = 5_000_000;
  directory.prepare();
  expect(directory.reserveReleased).toBe(true);
  disk.free = 50_000_000;
  directory.prepare();
  expect(directory.reserveReleased).toBe(false);
});

test("with no reserve left, the old file stays whole", () => {
  const directory = scratchDirectory();
  directory.write("state.json", "old");
  disk.free = 3;
  expect(() => directory.write("state.json", "the new state")).toThrow(full);
  expect(directory.read("state.json")).toBe("old");
});

test("an audit entry that fills the disk is finished from the reserve", () => {
  const directory = prepared();
  const log = new AuditLog(directory);
  log.append(note, 0);
  disk.free = 30;
  log.append(note, 0);
  expect(verifyAudit(directory)).toMatchObject({ ok: true, entries: 2, tornTail: false });
});

test("an audit entry that a full disk tore is mended later", () => {
  const directory = scratchDirectory();
  const log = new AuditLog(directory);
  log.append(note, 0);
  disk.free = 30;
  expect(() => log.append(note, 0)).toThrow(full);
  expect(verifyAudit(directory)).toMatchObject({ ok: true, entries: 1, tornTail: true });
  disk.free = 10_000;
  log.append(note, 0);
  expect(verifyAudit(directory)).toMatchObject({ ok: true, entries: 2, tornTail: false });
});

test("a lease is taken from the reserve, and a failed try leaves none behind", async () => {
  const directory = prepared();
  disk.free = 0;
  const result = await acquire(directory);
  expect(result.kind).toBe("acquired");
  if (result.kind === "acquired") result.lease.release();
  disk.free = 0;
  await expect(acquire(directory)).rejects.toEqual(full);
  expect(directory.list("leases")).toEqual([]);
});

test("alarms are throttled on a completely full disk", () => {
  const directory = prepared();
  disk.free = 0;
  expect([directory.alarmDue(1000, 60_000), directory.alarmDue(2000, 60_000)]).toEqual([true, false]);
});
