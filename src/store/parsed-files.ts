import { statSync } from "node:fs";
import type { StateDirectory } from "./directory.ts";

/** More than the history has files. */
const MOST_FILES = 256;

/** Changes whenever the file is written or replaced. Empty where it cannot be seen. */
export function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs } = statSync(path);
    return `${ino}:${size}:${mtimeMs}`;
  } catch {
    return "";
  }
}

/** For a reader that stays: parses a file of the state directory again only once it has changed. */
export class ParsedFiles {
  private readonly known = new Map<string, { stamp: string; value: unknown }>();

  constructor(private readonly directory: StateDirectory) {}

  read<T>(file: string, parse: () => T): T {
    const stamp = stampOf(this.directory.path(file));
    const known = this.known.get(file);
    if (stamp && known?.stamp === stamp) return known.value as T;
    const value = parse();
    if (this.known.size >= MOST_FILES) this.known.clear();
    this.known.set(file, { stamp, value });
    return value;
  }
}
