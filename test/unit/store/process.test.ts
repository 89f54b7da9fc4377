import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { identify, identifySelf, liveness } from "../../../src/store/process.ts";
import { endGroup } from "../../../src/store/process-group.ts";
import { endAfterTest, scratchDirectory } from "./support/harness.ts";

/** A group leader with one child, which it never reaps. */
async function startGroup() {
  const leader = spawn("sh", ["-c", "sleep 120 & echo $!; exec sleep 120"], { detached: true });
  const [pid] = await once(leader.stdout, "data");
  const identity = endAfterTest(leader.pid as number);
  await expect.poll(() => readFileSync(`/proc/${leader.pid}/comm`, "utf8")).toBe("sleep\n");
  return { leader, identity, member: endAfterTest(Number(String(pid))) };
}

test.each([
  ["the same process", {}, "alive"],
  ["a reused pid", { startTicks: 1 }, "dead"],
  ["another boot", { bootId: "earlier", pidNamespace: "pid:[1]" }, "dead"],
  ["another PID namespace", { pidNamespace: "pid:[1]" }, "foreign"],
])("%s", (_, change, expected) => {
  expect(liveness({ ...identifySelf(), ...change })).toBe(expected);
});

test("a zombie is dead", async () => {
  const { member } = await startGroup();
  process.kill(member.pid, "SIGKILL");
  await expect.poll(() => readFileSync(`/proc/${member.pid}/stat`, "utf8")).toContain(") Z ");
  expect([liveness(member), identify(member.pid)]).toEqual(["dead", undefined]);
});

test("a command's name cannot pass for its state", () => {
  const program = scratchDirectory().path("a) Z 1 (b");
  symlinkSync("/bin/sh", program);
  const child = spawn(program, ["-c", "read line"], { argv0: "sh", detached: true });
  expect(endAfterTest(child.pid as number).startTicks).toBeGreaterThanOrEqual(identifySelf().startTicks);
});

test("endGroup ends the whole group", async () => {
  const { identity, member } = await startGroup();
  endGroup(identity);
  await expect.poll(() => [liveness(identity), liveness(member)]).toEqual(["dead", "dead"]);
});

test("endGroup spares a process that only has the same pid", async () => {
  const { leader, identity } = await startGroup();
  endGroup({ ...identity, startTicks: 1 });
  process.kill(-identity.pid, "SIGTERM");
  expect(await once(leader, "exit")).toEqual([null, "SIGTERM"]);
});
