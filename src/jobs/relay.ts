import { spawn, spawnSync } from "node:child_process";
import { closeSync, constants, openSync, rmSync, write } from "node:fs";
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { HealError, systemCode } from "../model/error.ts";

const TOOLS = { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" };
/** Waits until descriptor 3 closes, as it does when the wrapper dies, and then carries the output on. */
const UNDERSTUDY = "read -r _ <&3; exec cat";
const POLL_MS = 20;
const IDLE_POLLS = 25;
/** More than a pipe holds. */
const LAST_BYTES = 2 * 1024 * 1024;

interface Relay {
  /** For the job to write to. The caller closes it once the job has it. */
  fd: number;
  /** Resolves once all that the ended job wrote has been passed on. */
  drain(): Promise<void>;
}

/**
 * Carries one stream of a job to descriptor `target`. It is a real pipe, because Node's own are sockets,
 * on which a script's `> /dev/stderr` fails.
 */
export function openRelay(
  fifo: string,
  target: number,
  see: (chunk: Buffer) => void,
  lost: (error: unknown) => void,
): Relay {
  const { ours, fd, spare } = openPipe(fifo);
  const understudy = spawn("/bin/sh", ["-c", UNDERSTUDY], {
    stdio: [spare, target, "ignore", "pipe"],
    env: TOOLS,
    cwd: "/",
    detached: true,
  }).on("error", () => undefined);
  closeSync(spare);
  const source = new Socket({ fd: ours, readable: true, writable: false });
  let phase: "reading" | "writing" | "over" = "reading";
  let bytes = 0;
  const carry = async (): Promise<void> => {
    for await (const chunk of source) {
      phase = "writing";
      see(chunk);
      await writeAll(target, chunk).catch((error) => {
        // A full disk loses output, as it would without heal. Closing the pipe for it would kill the job.
        if (systemCode(error) === "EPIPE") throw error;
        lost(error);
      });
      bytes += chunk.length;
      phase = "reading";
    }
  };
  // With both readers gone, the job learns of a closed pipe as it would without heal.
  void carry()
    .catch(() => undefined)
    .then(() => {
      phase = "over";
      understudy.kill("SIGKILL");
    });
  return {
    fd,
    async drain(): Promise<void> {
      // A daemon that left the group may keep the pipe open. Its output is left to the understudy.
      const mostBytes = bytes + LAST_BYTES;
      for (let idle = 0; phase !== "over" && idle < IDLE_POLLS && bytes < mostBytes; ) {
        await sleep(POLL_MS);
        if (phase === "reading") idle++;
      }
    },
  };
}

/** Off the main thread, so that a reader that has stopped reading cannot keep the limit from being enforced. */
export async function writeAll(fd: number, bytes: Buffer): Promise<void> {
  for (let at = 0; at < bytes.length; ) {
    try {
      at += (await promisify(write)(fd, bytes, at)).bytesWritten;
    } catch (error) {
      if (systemCode(error) !== "EAGAIN") throw error;
      await sleep(1);
    }
  }
}

export function isUnderstudy(argv: string[]): boolean {
  return argv[2] === UNDERSTUDY;
}

function openPipe(fifo: string): { ours: number; fd: number; spare: number } {
  rmSync(fifo, { force: true });
  const { status, error, stderr } = spawnSync("mkfifo", ["-m", "600", fifo], {
    env: TOOLS,
    encoding: "utf8",
  });
  if (status !== 0) {
    throw new HealError(
      "state-unusable",
      `mkfifo could not make a pipe for the job's output: ${error?.message ?? stderr.trim()}.`,
      "Install coreutils, and keep the state directory on a local file system.",
    );
  }
  // In this order, no open waits for the other end.
  const ours = openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK);
  const fd = openSync(fifo, constants.O_WRONLY);
  const spare = openSync(fifo, constants.O_RDONLY);
  rmSync(fifo);
  return { ours, fd, spare };
}
