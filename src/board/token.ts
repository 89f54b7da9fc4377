import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { messageOf } from "../model/error.ts";
import type { StateDirectory } from "../store/directory.ts";
import { isUsableToken } from "./access.ts";

export const TOKEN_FILE = "board-token";

/** The token of a board that was given none. Whoever may read the state may read it, and nobody else. */
export class OwnToken {
  readonly value: string;
  private isSettled = false;

  constructor(
    private readonly directory: StateDirectory,
    private readonly warn: (text: string) => void,
  ) {
    this.value = this.stored() ?? randomBytes(32).toString("hex");
    this.keep();
  }

  /** Another board on this state may have written the file, and its token is as good. */
  accepted(): string[] {
    this.keep();
    return [this.value, this.stored() ?? this.value];
  }

  /** Waits for the state directory: made by the board, it might belong to the wrong user. */
  private keep(): void {
    if (this.isSettled || !existsSync(this.directory.root)) return;
    this.isSettled = true;
    try {
      if (!this.stored()) this.directory.write(TOKEN_FILE, `${this.value}\n`);
    } catch (error) {
      this.warn(`The board cannot save its token, so give it one with --token-file. ${messageOf(error)}`);
    }
  }

  private stored(): string | undefined {
    try {
      const token = this.directory.read(TOKEN_FILE)?.trim();
      return token && isUsableToken(token) ? token : undefined;
    } catch {
      // The page reports a state that cannot be read.
      return undefined;
    }
  }
}
