import { chmodSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { shellWord } from "../../config/shell-word.ts";
import { SYSTEM_STATE_DIR } from "../../config/state-dir.ts";
import { readVariables, VARIABLES_FILE } from "../../config/variables-file.ts";
import { HealError } from "../../model/error.ts";
import type { Policy } from "../../model/policy.ts";
import { tolerating } from "../../store/directory-errors.ts";
import { saveChannels } from "../../store/last-channels.ts";
import { cronFile } from "./cron.ts";
import { explainingFiles } from "./errors.ts";
import { below, type Installation, type PlannedFile } from "./plan.ts";
import { groupId, prepareState, refuseForeignDirectory } from "./state.ts";
import { DAEMON_UNIT, systemdFiles, unitsToEnable } from "./systemd.ts";
import {
  adoptVariables,
  carriedEnvironment,
  closedToGroup,
  faultsOf,
  lackingVariables,
  type Warning,
} from "./variables.ts";
import { surprisesOf, type Way } from "./warnings.ts";

export interface InstallRequest {
  root?: string;
  group?: string;
  variables?: string;
  stateDir?: string;
  dryRun?: boolean;
}

export interface Installed {
  files: (PlannedFile & { changed: boolean })[];
  state: { path: string; group: string | null };
  warnings: Warning[];
  enable: string | null;
}

/** The policy is loaded only once the variables file has filled in what this process lacks. */
export function install(way: Way, options: InstallRequest, loadPolicy: () => Policy): Installed {
  const { root, group = "docker" } = options;
  const variablesPath = resolve(options.variables ?? VARIABLES_FILE);
  const variables = readVariables(below(root, variablesPath));
  const environment = carriedEnvironment(process.env);
  adoptVariables(variables);
  const policy = loadPolicy();
  const paths = {
    node: process.execPath,
    heal: resolve(process.argv[1] ?? ""),
    policy: policy.file,
    // Not this user's own default: the runs are root's.
    state: resolve(options.stateDir || process.env.HEAL_STATE_DIR || policy.stateDir || SYSTEM_STATE_DIR),
    variables: variablesPath,
  };
  const installation = { paths, environment, runMs: policy.limits.runMs };
  refuseUnwritable(installation, way);
  const planned = way === "cron" ? [cronFile(installation)] : systemdFiles(installation, way === "daemon");
  const gid = groupId(group, root);
  if (gid === undefined && options.group !== undefined) {
    throw new HealError("usage", `There is no group named "${group}".`, "Check the name with: getent group");
  }
  const state = below(root, paths.state);
  refuseForeignDirectory(state);

  const result: Installed = {
    files: explainingFiles("install", () =>
      planned.map((file) => compared({ ...file, path: below(root, file.path) })),
    ),
    state: { path: state, group: gid === undefined ? null : group },
    warnings: [
      ...lackingVariables(policy, variables, Object.keys(environment)),
      ...faultsOf(variables),
      ...(gid === undefined ? [NO_GROUP] : closedToGroup(policy, variables, { name: group, gid })),
      ...surprisesOf(way, policy, paths, root),
    ],
    enable: enablingCommand(way, root),
  };
  if (!options.dryRun) explainingFiles("install", () => apply(result, gid, policy));
  return result;
}

const NO_GROUP: Warning = {
  text: "There is no group named docker, so the state directory is not shared with a CI user.",
  cure: "If one needs it, run this again with --group NAME.",
};

/** Neither format can hold these safely. systemd also refuses quotes in a program's path, and globs the file's. */
function refuseUnwritable({ paths, environment }: Installation, way: Way): void {
  const unfit = [
    [...Object.values(paths), ...Object.values(environment)].find((each) => /[\p{Cc}\\]/u.test(each ?? "")),
    way !== "cron" && /["']/.test(paths.node) ? paths.node : undefined,
    way !== "cron" && /[*?[]| $/.test(paths.variables) ? paths.variables : undefined,
  ].find(Boolean);
  if (!unfit) return;
  throw new HealError(
    "usage",
    `${JSON.stringify(unfit)} has a character that ${way === "cron" ? "cron" : "systemd"} cannot take there.`,
    "Use a path without line breaks, backslashes, quotes and wildcards.",
  );
}

function compared(file: PlannedFile): Installed["files"][number] {
  return { ...file, changed: tolerating(["ENOENT"], () => readFileSync(file.path, "utf8")) !== file.text };
}

/** The state comes first, since cron starts on its file at once. */
function apply({ files, state }: Installed, gid: number | undefined, policy: Policy): void {
  // A strict umask would close new parent folders to the CI user.
  process.umask(0o022);
  const directory = prepareState(state.path, gid);
  // Should the very first run lack a variable, it can then still say so.
  if (policy.file) saveChannels(directory, policy.notify);
  for (const { path, text, changed } of files) {
    if (changed) {
      // Both cron and systemd ignore a name that begins with a dot.
      const draft = join(dirname(path), `.${basename(path)}.new`);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(draft, text);
      renameSync(draft, path);
    }
    chmodSync(path, 0o644);
  }
}

function enablingCommand(way: Way, root: string | undefined): string | null {
  if (way === "cron") return null;
  const units = unitsToEnable(way === "daemon").join(" ");
  if (root && resolve(root) !== "/") return `systemctl --root ${shellWord(resolve(root))} enable ${units}`;
  // `enable --now` would leave a running daemon on its old command line and its old code.
  const steps = [
    "daemon-reload",
    ...(way === "daemon" ? [`try-restart ${DAEMON_UNIT}`] : []),
    `enable --now ${units}`,
  ];
  return steps.map((step) => `${process.env.SUDO_USER ? "sudo " : ""}systemctl ${step}`).join(" && ");
}
