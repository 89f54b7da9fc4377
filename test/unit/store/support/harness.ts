import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { afterAll, beforeAll, onTestFinished, vi } from "vitest";
import type { ProcessIdentity } from "../../../../src/model/process.ts";
import { StateDirectory } from "../../../../src/store/directory.ts";
import { identify } from "../../../../src/store/process.ts";
import { endGroup } from "../../../../src/store/process-group.ts";
import type { Commands } from "./worker.ts";

export function scratchDirectory(): StateDirectory {
  const root = mkdtempSync(join(tmpdir(), "heal-store-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  return new StateDirectory(root);
}

export function until(condition: () => boolean): Promise<boolean> {
  return vi.waitUntil(condition, { timeout: 20_000, interval: 10 });
}

/** For a process group that the test, or one of its workers, started. */
export function endAfterTest(pid: number): ProcessIdentity {
  const identity = identify(pid);
  if (!identity) throw new Error(`pid ${pid} does not run`);
  onTestFinished(() => endGroup(identity));
  return identity;
}

export class Worker {
  readonly child: ChildProcess;
  readonly pid: number;
  readonly exited: Promise<unknown[]>;

  constructor(script: string) {
    this.child = fork(script, { execArgv: [], env: { PATH: process.env.PATH }, serialization: "advanced" });
    this.pid = this.child.pid as number;
    this.exited = once(this.child, "exit");
  }

  async call<Name extends keyof Commands>(
    name: Name,
    ...args: Parameters<Commands[Name]>
  ): Promise<Awaited<ReturnType<Commands[Name]>>> {
    this.child.send([name, ...args]);
    const [reply] = await once(this.child, "message");
    if (reply.error) throw new Error(reply.error);
    return reply.value;
  }

  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    this.child.kill(signal);
    await this.exited;
  }
}

/** Bundles the worker once for a test file. Each worker that the result starts ends with its test. */
export function useWorkers(): () => Worker {
  let folder = "";
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), "heal-worker-"));
    buildSync({
      entryPoints: [fileURLToPath(new URL("worker.ts", import.meta.url))],
      outfile: join(folder, "worker.cjs"),
      bundle: true,
      platform: "node",
    });
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return () => {
    const worker = new Worker(join(folder, "worker.cjs"));
    onTestFinished(() => worker.kill());
    return worker;
  };
}
