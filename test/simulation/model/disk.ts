import { rebuildState } from "../../../src/incident/rebuild.ts";
import type { AuditRecord } from "../../../src/model/audit.ts";
import { HealError } from "../../../src/model/error.ts";
import type { Clock } from "../../../src/model/time.ts";
import type { StateDirectory } from "../../../src/store/directory.ts";
import { FileReleaseStore } from "../../../src/store/release-store.ts";
import { FileStateStore } from "../../../src/store/state-store.ts";

/** One process's way to the disk. */
export interface DiskUser {
  /** Throws if the process is dead. */
  enter(): void;
  /** Comes before each write and each call, and so also after the one before. */
  mayDie(): void;
  /** The state that these records explain is on disk. */
  committed(records: AuditRecord[]): void;
  audited(records: AuditRecord[]): void;
}

/** The state directory, in memory. Each write is atomic, as the real directory makes it. */
export class Disk {
  readonly files = new Map<string, string>();
  /** Full, with the reserve used up. */
  full = false;
  beforeRead: (name: string) => void = () => undefined;

  /** The real state and release stores. Only the audit log's file handling is left out. */
  open(clock: Pick<Clock, "nowMs">, user: DiskUser) {
    const { files, beforeRead } = this;
    const writing = (write: () => void, needsRoom = true) => {
      user.mayDie();
      if (this.full && needsRoom) throw new HealError("state-full", "The disk is full.", "Free some space.");
      write();
    };
    const under = (folder: string) => [...files.keys()].filter((name) => name.startsWith(`${folder}/`));
    const directory = {
      path: (...parts: string[]) => parts.join("/"),
      explaining: (work: () => unknown) => work(),
      guarded: (work: () => unknown) => work(),
      read(name: string) {
        user.enter();
        beforeRead(name);
        return files.get(name);
      },
      startsWith(name: string, text: string) {
        user.enter();
        return files.get(name)?.startsWith(text) ?? false;
      },
      list: (folder: string) =>
        [...new Set(under(folder).map((name) => name.slice(folder.length + 1).split("/")[0]))].sort(),
      write: (name: string, text: string) => writing(() => files.set(name, text)),
      remove: (name: string) =>
        writing(() => {
          for (const each of [name, ...under(name)]) files.delete(each);
        }, false),
    } as unknown as StateDirectory;
    const append = (records: AuditRecord[]) => {
      user.committed(records);
      writing(() => user.audited(records));
    };
    const store = new FileStateStore(directory, clock, rebuildState);
    Object.assign(store, { log: { append } });
    return { directory, store, releaseStore: new FileReleaseStore(directory) };
  }
}
