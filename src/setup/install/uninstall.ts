import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readFileSync, rmSync } from "node:fs";
import { basename, resolve } from "node:path";
import { HealError } from "../../model/error.ts";
import { oneLine } from "../../model/text.ts";
import { tolerating } from "../../store/directory-errors.ts";
import { explainingFiles } from "./errors.ts";
import { below, CRON_FILE, type Paths, pathsIn, UNIT_FOLDER } from "./plan.ts";
import { ALL_UNITS, enablingLink } from "./systemd.ts";

export interface Uninstalled {
  /** The units that were told to stop. */
  stopped: string[];
  removed: string[];
  /** The policy, the variables, the state, and units, drop-ins or a cron file that a person wrote. */
  kept: string[];
  /** The state directories whose loops no longer run. */
  states: string[];
}

/** systemd keeps the time of a `Persistent=` timer's last run here. */
const STAMP_FOLDER = "/var/lib/systemd/timers";

/** Takes away the files that carry `heal install`'s header, and what enabling them made. Needs no policy. */
export function uninstall(root: string | undefined, dryRun: boolean): Uninstalled {
  return explainingFiles("uninstall", () => {
    const found = [...ALL_UNITS.map((unit) => `${UNIT_FOLDER}/${unit}`), CRON_FILE].flatMap((path) => {
      const text = tolerating(["ENOENT", "ENOTDIR"], () => readFileSync(below(root, path), "utf8"));
      // A masked unit is a link to /dev/null, which is a person's work too.
      return text === undefined ? [] : [{ path, paths: pathsIn(text) }];
    });
    const own = found.filter((file): file is { path: string; paths: Paths } => file.paths !== undefined);
    const units = own.filter(({ path }) => path !== CRON_FILE).map(({ path }) => basename(path));
    const present = (paths: (string | undefined)[]): string[] =>
      [...new Set(paths)].flatMap((path) => (path ? below(root, path) : [])).filter(isThere);
    const isLive = resolve(root ?? "/") === "/" && existsSync("/run/systemd/system") && units.length > 0;
    const result = {
      // A template has no state of its own, and its instances end by themselves.
      stopped: isLive ? units.filter((unit) => !unit.includes("@")) : [],
      removed: present([
        ...units.flatMap((unit) => [enablingLink(unit), `${STAMP_FOLDER}/stamp-${unit}`]),
        ...own.map(({ path }) => path),
      ]),
      kept: present([
        ...own.flatMap(({ paths }) => [paths.policy, paths.variables, paths.state]),
        ...found.filter(({ paths }) => !paths).map(({ path }) => path),
        ...units.map((unit) => `${UNIT_FOLDER}/${unit}.d`),
      ]),
      states: present(own.map(({ paths }) => paths.state)),
    };
    if (!dryRun) remove(result, isLive);
    return result;
  });
}

/** The units stop while their files are still there, so that a repair in hand gets its time to finish. */
function remove({ stopped, removed }: Uninstalled, isLive: boolean): void {
  if (stopped.length > 0) systemctl("stop", ...stopped);
  for (const path of removed) rmSync(path, { force: true });
  if (!isLive) return;
  systemctl("daemon-reload");
  systemctl("reset-failed", "heal-*");
}

function systemctl(...args: string[]): void {
  const { status, stderr, error } = spawnSync("systemctl", ["--no-ask-password", ...args], {
    encoding: "utf8",
  });
  if (status === 0) return;
  throw new HealError(
    "usage",
    `Could not uninstall: \`systemctl ${args[0]}\` failed: ${oneLine(error?.message ?? stderr)}`,
    "Run this as root, or see what it would do with --dry-run.",
  );
}

/** Also true of a link whose unit is gone. */
function isThere(path: string): boolean {
  return tolerating(["ENOENT", "ENOTDIR", "EACCES"], () => lstatSync(path)) !== undefined;
}
