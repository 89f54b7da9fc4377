import { spawnSync } from "node:child_process";
import { realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { HealError } from "../model/error.ts";
import type { JobScript } from "../model/job.ts";
import { SECOND } from "../model/time.ts";
import { type Invocation, invocationsIn } from "./command-line.ts";

const TEMPORARY = ["/tmp", "/var/tmp", "/dev/shm"];
const GIT_TIMEOUT_MS = 5 * SECOND;

/** The script that a command runs, and its revision. Refuses one that will not be there to read afterwards. */
export function traceScript(argv: string[], env: NodeJS.ProcessEnv, cwd: string): JobScript | undefined {
  const folders = [...TEMPORARY, env.TMPDIR].flatMap((folder) => (folder && real(folder)) || []);
  const invocations = invocationsIn(argv);
  const paths = invocations.map((invocation) =>
    fileOf(invocation, env, resolve(cwd, invocation.folder ?? ".")),
  );
  for (const path of paths) {
    if (path && folders.some((folder) => path.startsWith(`${folder}/`))) {
      throw new HealError(
        "usage",
        `${path} is in a temporary folder, where nobody could find or review it later, so it was not started.`,
        "Move it into a git repository, commit it, and run it from there.",
      );
    }
  }
  const path =
    paths[0] ??
    paths.find((each, at) => each && (invocations[at]?.script || /\//.test(invocations[at]?.program ?? "")));
  return path ? { path, ...revisionOf(path) } : undefined;
}

function fileOf(invocation: Invocation, env: NodeJS.ProcessEnv, cwd: string): string | undefined {
  const name = invocation.interpreted ? invocation.script : invocation.program;
  if (!name) return undefined;
  const searched = name.includes("/") ? [] : (env.PATH ?? "").split(":");
  const folders = invocation.interpreted || name.includes("/") ? [cwd, ...searched] : searched;
  return folders
    .map((folder) => real(resolve(cwd, folder, name)))
    .find((path) => path && (invocation.interpreted || statSync(path).isFile()));
}

function real(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    return undefined;
  }
}

function revisionOf(path: string): Omit<JobScript, "path"> {
  const git = (...args: string[]): string | undefined => {
    const { status, stdout } = spawnSync("git", ["--no-optional-locks", "--literal-pathspecs", ...args], {
      cwd: dirname(path),
      // Without the caller's GIT_DIR, which a hook sets.
      env: { PATH: process.env.PATH, HOME: process.env.HOME, SUDO_UID: process.env.SUDO_UID },
      stdio: ["ignore", "pipe", "ignore"],
      encoding: "utf8",
      timeout: GIT_TIMEOUT_MS,
    });
    return status === 0 ? stdout.trim() : undefined;
  };
  const revision = git("ls-files", "--", basename(path)) && git("rev-parse", "--verify", "HEAD");
  if (!revision) return {};
  return { revision, uncommitted: git("status", "--porcelain", "--", basename(path)) !== "" };
}
