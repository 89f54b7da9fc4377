import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "./wait.ts";

/** A host command that does not end until released, to hold heal in the middle of a repair. */
export class StuckRemedy {
  readonly run: string[];
  private readonly pidFile: string;
  private readonly releaseFile: string;

  constructor(dir: string, name = "stuck") {
    this.pidFile = join(dir, `${name}.pid`);
    this.releaseFile = join(dir, `${name}.released`);
    const script = 'echo $$ >"$0"; until [ -e "$1" ]; do sleep 0.1; done';
    this.run = ["sh", "-c", script, this.pidFile, this.releaseFile];
  }

  /** Waits until heal has started it, and gives its process id. */
  begun(): Promise<number> {
    return waitFor(
      "the remedy to begin",
      () => existsSync(this.pidFile) && Number(readFileSync(this.pidFile)),
    );
  }

  release(): void {
    writeFileSync(this.releaseFile, "");
  }
}
