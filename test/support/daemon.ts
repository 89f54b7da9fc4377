import type { Heal } from "./heal.ts";
import type { Running } from "./process.ts";
import { waitFor } from "./wait.ts";

export interface RunningDaemon extends Running {
  /** Its diagnostics so far. */
  said(): string;
  says(text: string): Promise<unknown>;
}

/** Starts the daemon and waits for its first look. Whole passes are an hour apart unless `args` say otherwise. */
export async function startDaemon(heal: Heal, ...args: string[]): Promise<RunningDaemon> {
  const running = heal.start("daemon", "--interval", "1h", ...args);
  let said = "";
  running.child.stderr?.on("data", (text) => {
    said += text;
  });
  const says = (text: string) => waitFor(`the daemon to say "${text}"`, () => said.includes(text));
  await says(" is healthy");
  return { ...running, said: () => said, says };
}
