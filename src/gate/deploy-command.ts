import { spawn } from "node:child_process";
import { once } from "node:events";
import { notStarted } from "./host-command.ts";

export interface DeployCommand {
  argv: string[];
  invokedBy: string;
  /** Keeps standard output free for heal's own JSON. */
  toStderr: boolean;
  adopt(pid: number): () => void;
}

/** Runs the deploy with the caller's terminal, and never ends it: it may be migrating data. Gives its failure. */
export async function runDeploy({
  argv: [program = "", ...args],
  invokedBy,
  toStderr,
  adopt,
}: DeployCommand): Promise<string | undefined> {
  const env = { ...process.env, HEAL_INVOKED_BY: invokedBy };
  const child = spawn(program, args, { env, stdio: [0, toStderr ? 2 : 1, 2] });
  if (child.pid === undefined) return `did not start: ${await notStarted(child)}`;
  const exited = once(child, "exit");
  const forget = adopt(child.pid);
  const [code, signal] = await exited;
  forget();
  if (code === 0) return undefined;
  return signal ? `was ended by ${signal}` : `exited with ${code}`;
}
