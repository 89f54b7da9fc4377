import { readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { systemCode } from "../model/error.ts";

/** The environment file of the scheduled runs. */
export interface VariablesFile {
  path: string;
  values: Record<string, string>;
  /** Numbers of the lines that systemd and a shell would read differently. */
  ambiguous: number[];
  /** False where it is closed to this user, so that nothing is known of it. */
  known: boolean;
  openToAll: boolean;
}

export const VARIABLES_FILE = "/etc/heal/heal.env";
const PLAIN_LINE = /^[A-Za-z_]\w*=(?:'[^']*'|"[^"$`\\]*"|[\w@%+=:,./?#*!^[\]{}-]*)[ \t]*$/;

export function readVariables(path: string): VariablesFile {
  try {
    const openToAll = (statSync(path).mode & 0o006) !== 0;
    return { path, known: true, openToAll, ...parseVariables(readFileSync(path, "utf8")) };
  } catch (error) {
    return { path, values: {}, ambiguous: [], known: systemCode(error) === "ENOENT", openToAll: false };
  }
}

function parseVariables(text: string): Pick<VariablesFile, "values" | "ambiguous"> {
  const values: Record<string, string> = {};
  const ambiguous: number[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    if (!PLAIN_LINE.test(line.trimStart())) ambiguous.push(index + 1);
    const [, name, value = ""] = /^([A-Za-z_]\w*)=(.*)$/.exec(line.trim()) ?? [];
    if (name) values[name] = /^(["'])(.*)\1$/.exec(value)?.[2] ?? value;
  }
  return { values, ambiguous };
}

/** The host's own policy has the scheduled runs' variables wherever it is read. No other policy gets them. */
export function takesVariablesFrom(policyFile: string, path: string): boolean {
  return dirname(policyFile) === dirname(path);
}

export function variablesFor(
  policyFile: string | undefined,
  env: NodeJS.ProcessEnv,
  path = VARIABLES_FILE,
): NodeJS.ProcessEnv {
  if (policyFile === undefined || !takesVariablesFrom(policyFile, path)) return env;
  const { values, ambiguous } = readVariables(path);
  // What only a shell can work out is left to the shell.
  if (ambiguous.length > 0) return env;
  return { ...env, ...Object.fromEntries(Object.entries(values).filter(([name]) => !env[name])) };
}
