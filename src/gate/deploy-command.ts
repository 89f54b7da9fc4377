import { spawn } from "node:child_process";
import { once } from "node:events";
import { notStarted } from "./host-command.ts";
import { copyOutput } from "./output-copy.ts";

export interface DeployCommand {
  argv: string[];
  invokedBy: string;
  /** Keeps standard output free for heal's own JSON. */
  toStderr: boolean;
  adopt(pid: number): () => void;
  /** Asks for a copy of the output, which then goes through pipes and not straight to the terminal. */
  onEnd?(result: CommandResult): void;
}

export interface CommandResult {
  failure?: string;
  /** Its end, not scrubbed. Unset where no copy could be made. */
  output?: string;
}

/** Runs the deploy with the caller's terminal, and never ends it: it may be migrating data. Gives its failure. */
export async function runDeploy(command: DeployCommand): Promise<string | undefined> {
  const targets = [command.toStderr ? 2 : 1, 2];
  // The deploy matters more than the copy.
  const copy = command.onEnd && (await copyOutput(targets).catch(() => undefined));
  const failure = await run(command, copy?.descriptors ?? targets);
  command.onEnd?.({ failure, output: await copy?.finish() });
  return failure;
}

async function run(
  { argv: [program = "", ...args], invokedBy, adopt }: DeployCommand,
  outputs: number[],
): Promise<string | undefined> {
  const env = { ...process.env, HEAL_INVOKED_BY: invokedBy };
  const child = spawn(program, args, { env, stdio: [0, ...outputs] });
  if (child.pid === undefined) return `did not start: ${await notStarted(child)}`;
  const exited = once(child, "exit");
  const forget = adopt(child.pid);
  const [code, signal] = await exited;
  forget();
  if (code === 0) return undefined;
  return signal ? `was ended by ${signal}` : `exited with ${code}`;
}
