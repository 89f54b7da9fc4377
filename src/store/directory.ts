import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { HealError, systemCode } from "../model/error.ts";
import { explain, isDiskFull, tolerating } from "./directory-errors.ts";
import {
  accessOf,
  conform,
  ensureFolder,
  isDraft,
  replaceFile,
  sweepDrafts,
  syncFolder,
  withFile,
} from "./directory-files.ts";
import {
  claimAlarm,
  ensureAlarm,
  ensureReserve,
  hasAlarmed,
  resetAlarm,
  spareFile,
} from "./directory-reserve.ts";
import { claimForLife, withGuard } from "./guard.ts";

const RESERVE = "reserve";
const ALARM = "alarm";
const GUARD = "guard";

/** The one directory in which heal keeps everything. Only `prepare` and the writing methods change it. */
export class StateDirectory {
  readonly root: string;
  readonly #prefix: string;
  #prepared = false;
  #released = false;

  constructor(root: string) {
    this.root = resolve(root);
    this.#prefix = join(this.root, sep);
  }

  get reserveReleased(): boolean {
    return this.#released || (this.#prepared && !existsSync(this.path(RESERVE)));
  }

  /** Takes no guard: a run must get as far as ending a lock holder that froze inside it. */
  prepare(): void {
    this.explaining(() => {
      if (mkdirSync(this.root, { recursive: true, mode: 0o700 }) !== undefined) chmodSync(this.root, 0o700);
      accessSync(this.root, constants.R_OK | constants.W_OK | constants.X_OK);
      if (statSync(this.root).mode & 0o002) throw openToAll(this.root);
      const access = accessOf(this.root);
      sweepDrafts(this.root, Date.now());
      ensureAlarm(this.path(ALARM), access);
      ensureReserve(this.path(RESERVE), access);
    });
    this.#prepared = true;
    this.#released = false;
  }

  path(...parts: string[]): string {
    const path = join(this.root, ...parts);
    if (`${path}${sep}`.startsWith(this.#prefix)) return path;
    throw new HealError(
      "usage",
      `The name ${parts.join("/")} leads out of the state directory ${this.root}.`,
      'Use a name without "..".',
    );
  }

  read(name: string): string | undefined {
    return this.explaining(() => tolerating(["ENOENT"], () => readFileSync(this.path(name), "utf8")));
  }

  /** Reads no more of the file than it takes to tell. */
  startsWith(name: string, text: string): boolean {
    const wanted = Buffer.from(text);
    const found = Buffer.alloc(wanted.length);
    this.explaining(() =>
      tolerating(["ENOENT"], () =>
        withFile(this.path(name), constants.O_RDONLY, (fd) => readSync(fd, found)),
      ),
    );
    return found.equals(wanted);
  }

  /** Sorted names; none where the folder is missing. */
  list(folder: string): string[] {
    const names = this.explaining(() => tolerating(["ENOENT"], () => readdirSync(this.path(folder))));
    return (names ?? []).filter((name) => !isDraft(name)).sort();
  }

  write(name: string, data: string | Buffer): void {
    const path = this.path(name);
    const bytes = typeof data === "string" ? Buffer.from(data) : data;
    this.withRoom(() => {
      const access = accessOf(this.root);
      let folder = this.root;
      for (const part of relative(this.root, dirname(path)).split(sep).filter(Boolean)) {
        folder = join(folder, part);
        ensureFolder(folder, access);
      }
      replaceFile(path, bytes, access);
    });
  }

  /** Removes a file, or a folder with all that is in it. A missing one is no error. */
  remove(name: string): void {
    const path = this.path(name);
    this.withRoom(() =>
      tolerating(["ENOENT"], () => {
        rmSync(path, { recursive: true });
        syncFolder(dirname(path));
      }),
    );
  }

  /** Keeps a corrupt file for a person to look at, and gives its new path. */
  setAside(name: string): string {
    const path = this.path(name);
    const stem = `${path}.corrupt-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}`;
    let aside = stem;
    for (let count = 2; existsSync(aside); count++) aside = `${stem}-${count}`;
    this.withRoom(() => renameSync(path, aside));
    this.withRoom(() => syncFolder(dirname(path)));
    return aside;
  }

  /** Runs short, synchronous work while no other process is in here. It may be nested. */
  guarded<T>(work: () => T, waitMs?: number): T {
    return withGuard({ path: this.path(GUARD), open: () => this.#openGuard(GUARD), waitMs }, work);
  }

  /** Makes this process the only one of its name, until it ends. False if another already is. */
  claim(name: string): boolean {
    return claimForLife({ path: this.path(`${name}.claim`), open: () => this.#openGuard(`${name}.claim`) });
  }

  /** True at most once in `everyMs`, even on a disk that is full or read-only. */
  alarmDue(nowMs: number, everyMs: number): boolean {
    return this.isDue(ALARM, nowMs, everyMs);
  }

  /** The same for anything else that all runs together may do only so often. The file `name` keeps the time. */
  isDue(name: string, nowMs: number, everyMs: number): boolean {
    tolerating(["EACCES", "EROFS", "ENOENT", "ENOTDIR"], () =>
      ensureAlarm(this.path(name), accessOf(this.root)),
    );
    // An alarm too many is better than none.
    return (
      claimAlarm(this.path(name), nowMs, everyMs) ??
      claimAlarm(spareFile(this.root, name, true), nowMs, everyMs) ??
      true
    );
  }

  /** An alarm has gone out, and has not been reset since. */
  get alarmed(): boolean {
    return this.explaining(() => hasAlarmed(this.path(ALARM)) || hasAlarmed(spareFile(this.root, ALARM)));
  }

  /** heal has had to give up writing here, or could not if it tried. */
  get isBlocked(): boolean {
    try {
      accessSync(this.root, constants.W_OK);
    } catch (error) {
      return systemCode(error) === "EROFS";
    }
    return this.alarmed;
  }

  resetAlarm(): void {
    rmSync(spareFile(this.root, ALARM), { force: true });
    this.explaining(() => resetAlarm(this.path(ALARM), accessOf(this.root)));
  }

  /** For the store's own writers. On a full disk, gives up the reserve and runs `write` once more. */
  withRoom<T>(write: () => T): T {
    return this.explaining(() => {
      try {
        return write();
      } catch (error) {
        if (!isDiskFull(error)) throw error;
        this.#released = true;
        rmSync(this.path(RESERVE), { force: true });
        // Journalling file systems hand out freed blocks only after a commit.
        tolerating(["ENOSPC", "EDQUOT", "ENOENT"], () => syncFolder(this.root));
        return write();
      }
    });
  }

  /** For the store's own readers. Gives system errors a cause and a cure. */
  explaining<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw explain(this.root, error);
    }
  }

  #openGuard(name: string): number {
    return this.withRoom(() => {
      const fd = openSync(
        this.path(name),
        constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW,
        0o600,
      );
      try {
        conform(fd, accessOf(this.root));
        return fd;
      } catch (error) {
        closeSync(fd);
        throw error;
      }
    });
  }
}

function openToAll(root: string): HealError {
  return new HealError(
    "state-unusable",
    `Anyone may write to the state directory ${root}, and so could steer what heal starts and ends.`,
    `Give heal a directory of its own with --state-dir. If this is its own, run: chmod o-rwx ${root}`,
  );
}
