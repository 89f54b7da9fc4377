import { findPolicyFile, isUnread } from "../config/file.ts";
import { declaredStateDir, loadPolicy, type PolicySource } from "../config/load.ts";
import { nearest } from "../config/nearest.ts";
import { chooseStateDir } from "../config/state-dir.ts";
import { variablesFor } from "../config/variables-file.ts";
import { findsServices } from "../incident/projects.ts";
import { rebuildState } from "../incident/rebuild.ts";
import { HealError, hasCode } from "../model/error.ts";
import type { Policy } from "../model/policy.ts";
import type { State, StateStore } from "../model/state.ts";
import { listed } from "../model/text.ts";
import { StateDirectory } from "../store/directory.ts";
import { tolerating } from "../store/directory-errors.ts";
import { lastChannels } from "../store/last-channels.ts";
import { STATE_FILE } from "../store/state-file.ts";
import { FileStateStore, MemoryStateStore } from "../store/state-store.ts";
import { systemClock } from "./clock.ts";
import type { GlobalOptions } from "./options.ts";
import type { Audience } from "./wiring.ts";

/** The policy, or why there is none, and the state that goes with it. */
export type Setting = { directory: StateDirectory } & (
  | { policy: Policy; invalid?: undefined }
  | { policy?: undefined; invalid: HealError }
);

export function policySourceOf({ policy }: GlobalOptions): PolicySource {
  const source = { file: policy || undefined, env: process.env, cwd: process.cwd() };
  return { ...source, env: variablesFor(findPolicyFile(source), process.env) };
}

export function findSetting(options: GlobalOptions): Setting {
  const source = policySourceOf(options);
  const directoryFor = (declared: string | undefined): StateDirectory =>
    new StateDirectory(chooseStateDir({ flag: options.stateDir, declared, env: process.env }));
  try {
    const policy = loadPolicy(source);
    return { policy, directory: directoryFor(policy.stateDir) };
  } catch (error) {
    if (!hasCode(error, "invalid-policy")) throw error;
    return { invalid: error, directory: directoryFor(declaredStateDir(source)) };
  }
}

/** For commands that only need the state. A pause must work from a shell that lacks cron's variables. */
export function findStateSetting(options: GlobalOptions): Setting {
  const setting = findSetting(options);
  if (setting.invalid) {
    // The unread policy may name another directory, and a pause in one that no loop uses would protect nothing.
    const isGuess = !options.stateDir && isUnread(policySourceOf(options));
    if (isGuess && setting.directory.read(STATE_FILE) === undefined) throw setting.invalid;
    process.stderr.write(
      `heal: ${setting.invalid.message}\nGoing on with the state in ${setting.directory.root}.\n`,
    );
  }
  return setting;
}

/** Under an invalid policy, the channels of the last valid one. */
export function audienceOf({ policy, directory }: Setting): Audience {
  return policy ?? { notify: lastChannels(directory) };
}

export function readState(directory: StateDirectory): State {
  return new FileStateStore(directory, systemClock, rebuildState).read();
}

/** For callers that leave it to another to report one that cannot be read. */
export function stateIfUsable(directory: StateDirectory): State | undefined {
  return tolerating(["state-unusable"], () => readState(directory));
}

export function openStateStore(directory: StateDirectory, dryRun: boolean | undefined): StateStore {
  if (dryRun) return new MemoryStateStore(readState(directory), systemClock);
  directory.prepare();
  return new FileStateStore(directory, systemClock, rebuildState);
}

/** A pause of a misspelt service would protect nothing. */
export async function requireServices(names: string[], setting: Setting): Promise<void> {
  const { policy } = setting;
  const known = knownServices(setting);
  const isKnown = (name: string): boolean => known.includes(name);
  if (policy && findsServices(policy) && !names.every(isKnown))
    known.push(...(await (await import("./engine.ts")).labelledServices(policy)));
  const unknown = names.find((name) => !isKnown(name));
  if (unknown !== undefined) throw noSuchService(unknown, known);
}

/** Those that can be named without asking the engine. */
export function knownServices({ policy, directory }: Setting): string[] {
  return [...(policy?.services.map(({ name }) => name) ?? []), ...readState(directory).services.keys()];
}

export function noSuchService(name: string, known: string[]): HealError {
  return new HealError("usage", `heal watches no service named "${name}".`, cureFor(name, known));
}

/** The one service that a command is about. */
export async function requireService(
  command: string,
  name: string | undefined,
  setting: Setting,
): Promise<string> {
  if (name === undefined) {
    const example = setting.policy?.services[0]?.name ?? "web";
    throw new HealError(
      "usage",
      `\`heal ${command}\` needs a service.`,
      `Write it like: heal ${command} ${example}\nFor the names: heal status`,
    );
  }
  await requireServices([name], setting);
  return name;
}

function cureFor(unknown: string, known: string[]): string {
  if (known.length === 0) return "Run `heal init` to write a policy.";
  const guess = nearest(unknown, known);
  return guess ? `Did you mean ${guess}?` : `It watches ${listed([...new Set(known)])}.`;
}
