import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { HealError, messageOf } from "../../model/error.ts";
import type { StateDirectory } from "../../store/directory.ts";
import { accessOf, ensureFolder, replaceFile } from "../../store/directory-files.ts";

const FOLDER = "recall";
/** Raise it when the layout or the terms change. Any other version is rebuilt. */
const VERSION = 3;

/** Files that can always be made again, so that no trouble with one may fail a search. */
export class Cache {
  /** Why something could not be kept. */
  trouble?: string;

  constructor(
    private readonly directory: StateDirectory,
    private readonly writable: boolean,
  ) {}

  names(): string[] {
    try {
      return this.directory.list(FOLDER);
    } catch {
      return [];
    }
  }

  /** Nothing, for a file that is not exactly what this version wrote. */
  read(name: string): Buffer | undefined {
    try {
      const bytes = readFileSync(this.directory.path(FOLDER, name));
      const start = bytes.indexOf("\n") + 1;
      const body = bytes.subarray(start);
      return bytes.subarray(0, start).equals(headerOf(body)) ? body : undefined;
    } catch {
      return undefined;
    }
  }

  /** Not through the directory's own writer: on a full disk, that would spend the audit log's reserve. */
  write(name: string, body: Buffer): void {
    this.change(() => {
      if (!existsSync(this.directory.root)) this.directory.prepare();
      const access = accessOf(this.directory.root);
      ensureFolder(this.directory.path(FOLDER), access);
      replaceFile(this.directory.path(FOLDER, name), Buffer.concat([headerOf(body), body]), access);
    });
  }

  remove(name: string): void {
    this.change(() => rmSync(this.directory.path(FOLDER, name), { force: true }));
  }

  private change(work: () => void): void {
    if (!this.writable || this.trouble) return;
    try {
      work();
    } catch (error) {
      const cause = error instanceof HealError ? error.problem.replace(/\.$/, "") : messageOf(error);
      this.trouble = `The index was not kept, so the next search repeats this work: ${cause}. Make ${this.directory.path(FOLDER)} writable, with room on its disk.`;
    }
  }
}

function headerOf(body: Buffer): Buffer {
  const checksum = createHash("sha256").update(body).digest("hex").slice(0, 16);
  return Buffer.from(`${JSON.stringify({ v: VERSION, checksum })}\n`);
}
