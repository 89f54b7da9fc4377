import type { Command } from "commander";
import type { GlobalOptions } from "../options.ts";

export interface BoardOptions extends GlobalOptions {
  port?: string;
  listen?: string;
  tokenFile?: string;
}

/** Shared by `heal board` and `heal daemon --board`. */
export function addBoardOptions(command: Command): void {
  command
    .option("--port <number>", "the board's port; 0 picks a free one (default: 9466)")
    .option("--listen <address>", "the board's address; any but loopback needs a token (default: 127.0.0.1)")
    .option("--token-file <file>", "holds the board's token, in place of HEAL_BOARD_TOKEN");
}
