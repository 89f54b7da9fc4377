import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import type { Lease } from "../../../../src/model/claim.ts";
import { type AuditLimits, AuditLog } from "../../../../src/store/audit.ts";
import { StateDirectory } from "../../../../src/store/directory.ts";
import { acquire } from "./acquire.ts";

// Another heal, which does what the test tells it over IPC.

let lease: Lease | undefined;

const commands = {
  async acquire(root: string, runMs = 600_000) {
    const result = await acquire(new StateDirectory(root), runMs);
    if (result.kind === "busy") return result;
    lease = result.lease;
    return { kind: result.kind, takeover: result.takeover };
  },
  owned: () => lease?.owned(),
  extend: (runMs?: number) => lease?.extend(runMs),
  release: () => lease?.release(),
  startChild(fate: "end" | "spare") {
    const pid = startSleeper();
    lease?.adopt(pid, fate);
    return pid;
  },
  startChildInGuard: (root: string) => new StateDirectory(root).guarded(startSleeper),
  freezeInGuard(root: string) {
    new StateDirectory(root).guarded(() => {
      writeFileSync(`${root}/frozen`, "");
      process.kill(process.pid, "SIGSTOP");
    });
  },
  append(root: string, limits: AuditLimits, texts: string[]) {
    const log = new AuditLog(new StateDirectory(root), limits);
    for (const text of texts) log.append([{ kind: "notice", text }], Date.now());
  },
  useEverything(root: string, umask: number) {
    process.umask(umask);
    const directory = new StateDirectory(root);
    directory.prepare();
    directory.write("deep/er/state.json", "{}");
    new AuditLog(directory).append([{ kind: "notice", text: "hello" }], 0);
    return commands.acquire(root).then(() => process.umask(umask));
  },
};

export type Commands = typeof commands;

function startSleeper(): number {
  return spawn("sleep", ["120"], { detached: true, stdio: "ignore" }).pid as number;
}

process.on("message", async ([name, ...args]: [keyof Commands, ...unknown[]]) => {
  try {
    process.send?.({ value: await (commands[name] as (...args: unknown[]) => unknown)(...args) });
  } catch (error) {
    process.send?.({ error: String(error) });
  }
});
process.on("disconnect", () => process.exit());
