import { constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { sharingCommand } from "../../config/closed-file.ts";
import { loadPolicy } from "../../config/load.ts";
import { shellWord } from "../../config/shell-word.ts";
import { takesVariablesFrom, type VariablesFile } from "../../config/variables-file.ts";
import { findEndpoint } from "../../docker/endpoint.ts";
import type { Policy } from "../../model/policy.ts";
import { counted, listed } from "../../model/text.ts";
import { unlessUnreadable } from "../../model/unreadable.ts";

export interface Warning {
  text: string;
  cure: string;
}

const USUAL_ENGINE = "unix:///var/run/docker.sock";

/** sudo drops the caller's variables, so the file fills in whatever this process lacks. */
export function adoptVariables({ values }: VariablesFile): void {
  for (const [name, value] of Object.entries(values)) process.env[name] ||= value;
}

/** The variables that the policy reads here and that the file does not set. */
export function lackingVariables(policy: Policy, file: VariablesFile, carried: string[]): Warning[] {
  if (!policy.file || !file.known) return [];
  const lacking = variablesReadBy(policy.file).filter(
    (name) => process.env[name] && !file.values[name] && !carried.includes(name),
  );
  if (lacking.length === 0) return [];
  return [
    {
      text: `The policy reads ${listed(lacking, lacking.length)} from this shell, and the scheduled runs have no such variable.`,
      cure: `Add a line NAME='value' for each to ${file.path}, and keep it closed to other users.`,
    },
  ];
}

/** The group can use the state, but not the policy, if that needs a file that the group cannot read. */
export function closedToGroup(
  policy: Policy,
  file: VariablesFile,
  group: { name: string; gid: number },
): Warning[] {
  const stats = unlessUnreadable(() => statSync(file.path));
  if (!policy.file || !stats || !takesVariablesFrom(policy.file, file.path)) return [];
  const isShared = stats.mode & (stats.gid === group.gid ? constants.S_IRGRP : constants.S_IROTH);
  if (isShared || !variablesReadBy(policy.file).some((name) => file.values[name])) return [];
  return [
    {
      text: `The group ${group.name} may not read ${file.path}, so a CI user's \`heal deploy\` cannot load this policy.`,
      cure: `If one needs it, run: ${sharingCommand(file.path, group.name)}`,
    },
  ];
}

function variablesReadBy(policyFile: string): string[] {
  const asked = new Set<string>();
  const env = new Proxy(
    { ...process.env },
    {
      get: (values, name: string): string | undefined => {
        asked.add(name);
        return values[name];
      },
    },
  );
  loadPolicy({ file: policyFile, env, cwd: "/" });
  return [...asked];
}

/** Names lines by their numbers only, since they hold secrets. */
export function faultsOf({ path, ambiguous, openToAll }: VariablesFile): Warning[] {
  const unclear = {
    text: `${path} has ${counted(ambiguous.length, "line")} that systemd and cron's shell read differently: ${listed(ambiguous.map(String))}.`,
    cure: "Write each as NAME='value', with the quotes and without `export`.",
  };
  const open = { text: `${path} is open to every user.`, cure: `Run: chmod o-rw ${shellWord(path)}` };
  return [...(ambiguous.length > 0 ? [unclear] : []), ...(openToAll ? [open] : [])];
}

/** What makes root's bare environment find the engine and the browser that this shell uses. */
export function carriedEnvironment(env: NodeJS.ProcessEnv): Record<string, string> {
  const endpoint = findEndpoint(env);
  const browser = env.HEAL_BROWSER?.includes("/") ? resolve(env.HEAL_BROWSER) : env.HEAL_BROWSER;
  const carried: Record<string, string> = browser ? { HEAL_BROWSER: browser } : {};
  if ("socketPath" in endpoint) {
    const address = `unix://${resolve(endpoint.socketPath)}`;
    return address === USUAL_ENGINE && !env.DOCKER_HOST ? carried : { DOCKER_HOST: address, ...carried };
  }
  if (!endpoint.tls) return { DOCKER_HOST: endpoint.shown, ...carried };
  const config = resolve(env.DOCKER_CONFIG || join(env.HOME || homedir(), ".docker"));
  if (env.DOCKER_HOST) {
    const certificates = resolve(env.DOCKER_CERT_PATH || config);
    return {
      DOCKER_HOST: endpoint.shown,
      DOCKER_TLS_VERIFY: "1",
      DOCKER_CERT_PATH: certificates,
      ...carried,
    };
  }
  // A context keeps its certificates to itself, and DOCKER_SOCK has its own in a fixed place.
  return {
    ...(env.DOCKER_SOCK?.startsWith("tcps://") && { DOCKER_SOCK: endpoint.shown.replace("tcp", "tcps") }),
    DOCKER_CONFIG: config,
    ...(env.DOCKER_CONTEXT && { DOCKER_CONTEXT: env.DOCKER_CONTEXT }),
    ...carried,
  };
}
