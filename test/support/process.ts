import { type ChildProcess, spawn } from "node:child_process";
import { readFileSync } from "node:fs";

export interface Finished {
  /** Null when a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
  tookMs: number;
}

export interface Running {
  child: ChildProcess;
  finished: Promise<Finished>;
}

export interface ProcessOptions {
  /** Added to the sandbox's environment; `undefined` unsets a variable. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
}

export function start([program = "", ...args]: string[], { env, cwd }: ProcessOptions = {}): Running {
  const startedMs = performance.now();
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  const finished = new Promise<Finished>((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (code) => resolve({ code, ...output, tookMs: performance.now() - startedMs }));
  });
  return { child, finished };
}

/** Runs a command that must work, and gives its output. */
export async function succeed(argv: string[], options?: ProcessOptions): Promise<string> {
  const { code, stdout, stderr } = await start(argv, options).finished;
  if (code !== 0) throw new Error(`${argv.join(" ")} gave exit code ${code}:\n${stderr}`);
  return stdout.trim();
}

export function isAlive(pid: number): boolean {
  try {
    return !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}
