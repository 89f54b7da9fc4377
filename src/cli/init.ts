import { draftPolicy } from "../setup/init/init.ts";
import { systemClock } from "./clock.ts";
import { openEngine } from "./engine.ts";
import type { GlobalOptions } from "./options.ts";
import { print, printJson } from "./output.ts";

export async function initCommand(options: GlobalOptions): Promise<number> {
  const policy = await draftPolicy(openEngine(), systemClock);
  if (options.json) printJson({ policy });
  else print([policy]);
  return 0;
}
