import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, fstatSync, mkdtempSync, openSync, readSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const { O_APPEND, O_CREAT, O_RDONLY, O_RDWR, O_WRONLY } = constants;
const TAIL_BYTES = 64 * 1024;
/** A process that the command left behind may hold the pipes for good. */
const DRAIN_MS = 1000;

export interface OutputCopy {
  /** To be given to the command in place of the targets. */
  descriptors: number[];
  /** Once the command has ended: the last whole lines that it wrote. */
  finish(): Promise<string>;
}

/**
 * Passes output on to each target, and keeps a copy in a file that has no name. `tee` does the copying, so
 * a command that outlives heal can still write. The pipes are named ones, since Node's own are sockets, on
 * which `>/dev/stderr` fails.
 */
export async function copyOutput(targets: number[]): Promise<OutputCopy> {
  const folder = mkdtempSync(join(tmpdir(), "heal-deploy-"));
  try {
    const copy = openSync(join(folder, "copy"), O_RDWR | O_CREAT | O_APPEND, 0o600);
    const tees = await Promise.all(
      targets.map((target, at) => startTee(join(folder, `${at}`), target, copy)),
    );
    return {
      descriptors: tees.map(({ input }) => input),
      finish: async () => {
        for (const { input } of tees) closeSync(input);
        await Promise.race([Promise.all(tees.map(({ ended }) => ended)), sleep(DRAIN_MS)]);
        return takeTail(copy);
      },
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function startTee(
  pipe: string,
  target: number,
  copy: number,
): Promise<{ input: number; ended: Promise<unknown> }> {
  execFileSync("mkfifo", [pipe], { stdio: "ignore" });
  // Opening one end of a pipe waits for the other, unless both are open already.
  const [both, output, input] = [O_RDWR, O_RDONLY, O_WRONLY].map((flag) => openSync(pipe, flag)) as [
    number,
    number,
    number,
  ];
  // Detached, so that it still passes on what the command writes after a Ctrl-C.
  const tee = spawn("tee", ["-a", "/dev/fd/3"], { stdio: [output, target, "ignore", copy], detached: true });
  for (const each of [both, output]) closeSync(each);
  await once(tee, "spawn");
  return { input, ended: once(tee, "exit") };
}

function takeTail(file: number): string {
  const from = Math.max(0, fstatSync(file).size - TAIL_BYTES);
  const bytes = Buffer.alloc(TAIL_BYTES);
  const text = bytes.toString("utf8", 0, readSync(file, bytes, 0, TAIL_BYTES, from));
  closeSync(file);
  // Half a line may hold half a secret, which no rule would recognise.
  return from > 0 ? text.replace(/^[^\n\r]*[\n\r]?/, "") : text;
}
