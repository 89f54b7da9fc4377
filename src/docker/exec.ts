import { randomUUID } from "node:crypto";
import { addAbortSignal } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Exec, ExecCreateOptions } from "dockerode";
import { SECOND } from "../model/time.ts";
import type { Connection } from "./connection.ts";
import { readOutput } from "./frames.ts";

export interface ExecRequest {
  containerId: string;
  argv: string[];
  timeoutMs: number;
  /** Becomes HEAL_INVOKED_BY. */
  invokedBy: string;
  env?: string[];
  user?: string;
  workingDir?: string;
  privileged?: boolean;
  stdoutOnly?: boolean;
  signal?: AbortSignal;
}

export type ExecResult =
  { kind: "exited"; exitCode: number; output: string } | { kind: "ended" | "still-running" };

const NEEDS = "CONTAINERS=1, EXEC=1 and POST=1";
const MAX_OUTPUT_BYTES = 64 * 1024;
const EXIT_WAIT_MS = 2 * SECOND;

// The engine has no call to end an exec, so a second one ends the processes that carry the first one's mark.
const END_MARKED = 'for p in /proc/[0-9]*; do grep -qs "$1" "$p/environ" && kill -9 "${p#/proc/}"; done';

export async function execIn(connection: Connection, request: ExecRequest): Promise<ExecResult> {
  const mark = `HEAL_EXEC_ID=${randomUUID()}`;
  const identity = { User: request.user, Privileged: request.privileged };
  const exec = await create(connection, request.containerId, {
    ...identity,
    Cmd: request.argv,
    Env: [...(request.env ?? []), `HEAL_INVOKED_BY=${request.invokedBy}`, mark],
    WorkingDir: request.workingDir,
  });
  // On Node 20, AbortSignal.any can lose an AbortSignal.timeout to the garbage collector.
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), request.timeoutMs).unref();
  const limit = request.signal ? AbortSignal.any([timeout.signal, request.signal]) : timeout.signal;
  const output = await attach(connection, exec, request.timeoutMs, limit, request.stdoutOnly);
  const exitCode = await exitCodeOf(connection, exec, limit);
  if (exitCode !== undefined && output !== undefined) return { kind: "exited", exitCode, output };
  if (exitCode !== undefined) return { kind: "ended" };

  const ender = await create(connection, request.containerId, {
    ...identity,
    Cmd: ["sh", "-c", END_MARKED, "sh", mark],
  });
  await attach(connection, ender, EXIT_WAIT_MS, AbortSignal.timeout(EXIT_WAIT_MS));
  const ended = (await exitCodeOf(connection, exec, AbortSignal.timeout(EXIT_WAIT_MS))) !== undefined;
  return { kind: ended ? "ended" : "still-running" };
}

function create(connection: Connection, id: string, options: ExecCreateOptions): Promise<Exec> {
  return connection.call({ what: "run a command in a container", needs: NEEDS }, ({ docker }) =>
    docker.getContainer(id).exec({ ...options, AttachStdout: true, AttachStderr: true }),
  );
}

/** The command's output, or nothing if `limit` came first. */
function attach(
  connection: Connection,
  exec: Exec,
  timeoutMs: number,
  limit: AbortSignal,
  stdoutOnly?: boolean,
): Promise<string | undefined> {
  const call = { what: "run a command in a container", needs: NEEDS, timeoutMs: timeoutMs + 10 * SECOND };
  return connection.call(call, async () => {
    const stream = addAbortSignal(limit, await exec.start({}));
    return readOutput(stream, { framed: true, maxBytes: MAX_OUTPUT_BYTES, stdoutOnly }).catch((error) => {
      if (!limit.aborted) throw error;
      return undefined;
    });
  });
}

/** The exit code shows a moment after the output ends. */
async function exitCodeOf(
  connection: Connection,
  exec: Exec,
  limit: AbortSignal,
): Promise<number | undefined> {
  for (;;) {
    const reply = await connection.call({ what: "read a command's exit code", needs: NEEDS }, () =>
      exec.inspect(),
    );
    if (!reply.Running && reply.ExitCode !== null) return reply.ExitCode;
    if (limit.aborted) return undefined;
    await sleep(50);
  }
}
