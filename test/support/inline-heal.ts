import { vi } from "vitest";
import { Heal } from "./heal.ts";
import type { Finished } from "./process.ts";
import { checkoutPath, sandboxPath } from "./sandbox.ts";

const HOOKED = ["exit", "uncaughtException", "SIGTERM", "SIGINT"];
let runs = 0;
let isBusy = false;

/**
 * `run` calls heal's entry point in the test's own process, which spares the start of Node, most of a short run's
 * cost. `start`, `heal job run` and another `command` still get a process, since they are about one.
 */
export class InlineHeal extends Heal {
  override async run(...args: string[]): Promise<Finished> {
    if (this.command.join() !== "heal" || (args[0] === "job" && args[1] === "run")) return super.run(...args);
    return this.record(args, await runInline(args, this.dir, this.env));
  }
}

async function runInline(args: string[], cwd: string, env: NodeJS.ProcessEnv): Promise<Finished> {
  const startedMs = performance.now();
  const run: Finished = { code: null, stdout: "", stderr: "", tookMs: 0 };
  const giveBack = lendProcess(args, cwd, env);
  let exited = (): void => undefined;
  const ended = new Promise<void>((resolve) => {
    exited = resolve;
  });
  const spies = [
    vi.spyOn(process, "exit").mockImplementation((code) => {
      run.code = Number(code);
      exited();
      return undefined as never;
    }),
    ...(["stdout", "stderr"] as const).map((name) =>
      vi.spyOn(process[name], "write").mockImplementation((text, done) => {
        run[name] += text;
        if (typeof done === "function") done();
        return true;
      }),
    ),
  ];
  try {
    // The query makes it run anew. What it imports is loaded once.
    await import(/* @vite-ignore */ `${checkoutPath("src/main.ts")}?run=${++runs}`);
    await ended;
  } finally {
    giveBack();
    for (const spy of spies) spy.mockRestore();
  }
  return { ...run, tookMs: performance.now() - startedMs };
}

/** Sets the process up as heal's. The result does what heal's exit would, and puts everything back. */
function lendProcess(args: string[], cwd: string, env: NodeJS.ProcessEnv): () => void {
  if (isBusy) throw new Error("Only one run at a time can be inline.\nUse heal.start for the other.");
  isBusy = true;
  const before = { argv: process.argv, cwd: process.cwd(), env: { ...process.env }, umask: process.umask() };
  const hooks = [
    ...HOOKED.map((event) => [process as NodeJS.EventEmitter, event] as const),
    ...[process.stdout, process.stderr].map((stream) => [stream as NodeJS.EventEmitter, "error"] as const),
  ].map(([emitter, event]) => ({ emitter, event, known: emitter.listeners(event) }));
  process.argv = [process.execPath, sandboxPath("bin", "heal"), ...args];
  process.chdir(cwd);
  setEnvironment({ ...before.env, ...env });
  return () => {
    for (const { emitter, event, known } of hooks) {
      for (const added of emitter.listeners(event).filter((listener) => !known.includes(listener))) {
        emitter.off(event, added as () => void);
        if (event === "exit") added();
      }
    }
    process.argv = before.argv;
    process.chdir(before.cwd);
    process.umask(before.umask);
    setEnvironment(before.env);
    isBusy = false;
  };
}

function setEnvironment(env: NodeJS.ProcessEnv): void {
  for (const name of Object.keys({ ...process.env, ...env })) {
    if (env[name] === undefined) delete process.env[name];
    else process.env[name] = env[name];
  }
}
