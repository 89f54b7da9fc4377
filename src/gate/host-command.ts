import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { systemCode } from "../model/error.ts";
import { signalGroup } from "../store/process-group.ts";

export interface HostCommand {
  argv: string[];
  /** For its standard input, which is otherwise empty. */
  input?: string;
  cwd?: string;
  env: Record<string, string>;
  timeoutMs: number;
  signal: AbortSignal;
  /** Told the child's pid, so that a later run can end it if this one dies. Returns how to forget it. */
  adopt(pid: number): () => void;
}

export type HostResult =
  | { kind: "exited"; exitCode: number | string; output: string }
  | { kind: "ended" }
  | { kind: "not-started"; cause: string };

const MAX_OUTPUT = 64 * 1024;
const DRAIN_MS = 200;
/** The command begins only once its pid is on record. Should heal die before that, it never does. */
const ONCE_RECORDED = 'read -r _ && exec "$@"';

/** Runs a command in a process group of its own, and leaves nothing of that group behind. */
export async function runOnHost({
  argv,
  input = "",
  cwd,
  env,
  timeoutMs,
  signal,
  adopt,
}: HostCommand): Promise<HostResult> {
  const child = spawn("/bin/sh", ["-c", ONCE_RECORDED, "heal", ...argv], {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
    stdio: ["pipe", "pipe", "pipe"],
  });
  const { pid } = child;
  if (pid === undefined) return { kind: "not-started", cause: await notStarted(child) };

  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      if (output.length > MAX_OUTPUT)
        output = output.slice(output.indexOf("\n", output.length - MAX_OUTPUT) + 1 || output.length);
    });
  }
  const closed = once(child, "close");
  const timeout = AbortSignal.timeout(timeoutMs);
  const limit = AbortSignal.any([timeout, signal]);
  let forget: (() => void) | undefined;
  try {
    forget = adopt(pid);
    child.stdin.on("error", () => undefined).end(`\n${input}`);
    const [exitCode, exitSignal] = await once(child, "exit", { signal: limit });
    signalGroup(pid, "SIGKILL");
    // A daemon that left the group may keep the pipes open for ever.
    await Promise.race([closed, once(AbortSignal.timeout(DRAIN_MS), "abort")]);
    return { kind: "exited", exitCode: exitCode ?? exitSignal, output };
  } catch (error) {
    signalGroup(pid, "SIGKILL");
    if (timeout.aborted || signal.aborted) return { kind: "ended" };
    throw error;
  } finally {
    child.stdout.destroy();
    child.stderr.destroy();
    forget?.();
  }
}

export async function notStarted(child: ChildProcess): Promise<string> {
  const [error] = await once(child, "error");
  return systemCode(error) === "ENOENT" ? `${child.spawnfile} was not found` : error.message;
}
