import { once } from "node:events";
import { readFileSync } from "node:fs";
import { loadAssets } from "../../board/assets.ts";
import { openBoard } from "../../board/server.ts";
import { TOKEN_FILE } from "../../board/token.ts";
import { HealError, messageOf } from "../../model/error.ts";
import type { Policy } from "../../model/policy.ts";
import { SECOND } from "../../model/time.ts";
import { stampOf } from "../../store/parsed-files.ts";
import { createLog } from "../diagnostics.ts";
import { print, printJson } from "../output.ts";
import { findSetting, findStateSetting } from "../setting.ts";
import type { BoardOptions } from "./options.ts";

const USUAL_PORT = "9466";
const POLICY_RETRY_MS = 15 * SECOND;

export async function boardCommand(options: BoardOptions): Promise<number> {
  const port = portOf(options.port ?? USUAL_PORT);
  const token = tokenOf(options.tokenFile);
  const { policy, directory } = findStateSetting(options);
  const log = createLog();
  const stopped = Promise.race(["SIGTERM", "SIGINT", "disconnect"].map((event) => once(process, event)));
  // A daemon that started this process has died before it could be heard leaving.
  if (process.send && !process.connected) return 0;
  const board = await openBoard({
    directory,
    policy: currentPolicy(policy, options),
    address: options.listen === undefined || options.listen === "localhost" ? "127.0.0.1" : options.listen,
    port,
    token,
    assets: loadAssets(),
    warn: (text) => log.warn(text),
  });
  const tokenFile = board.ownToken && directory.path(TOKEN_FILE);
  if (options.json) printJson({ url: board.url, token_file: tokenFile ?? null });
  // A journal or a log file may have more readers than the state.
  else if (tokenFile && process.stdout.isTTY)
    print([`heal's board is at ${board.url}?token=${board.ownToken}`]);
  else print([`heal's board is at ${board.url}${tokenFile ? ` (its token is in ${tokenFile})` : ""}`]);
  await stopped;
  board.close();
  return 0;
}

function portOf(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new HealError(
    "usage",
    `--port needs a number up to 65535, and "${text}" is none.`,
    `Write it like --port ${USUAL_PORT}.`,
  );
}

function tokenOf(file: string | undefined): string | undefined {
  if (file === undefined) return process.env.HEAL_BOARD_TOKEN || undefined;
  try {
    return readFileSync(file, "utf8").trim();
  } catch (error) {
    throw new HealError(
      "usage",
      `Cannot read the board's token: ${messageOf(error)}.`,
      "Give --token-file a file that this user may read.",
    );
  }
}

/** Loads the policy again when its file changes, and now and then while there is no valid file. */
function currentPolicy(first: Policy | undefined, options: BoardOptions): () => Policy | undefined {
  let policy = first;
  const stamp = (): string =>
    policy?.file ? stampOf(policy.file) : String(Math.floor(Date.now() / POLICY_RETRY_MS));
  let known = stamp();
  return () => {
    if (stamp() === known) return policy;
    policy = findSetting(options).policy;
    known = stamp();
    return policy;
  };
}
