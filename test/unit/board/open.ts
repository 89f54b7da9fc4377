import { once } from "node:events";
import { type IncomingMessage, type RequestOptions, request } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { type BoardSetting, openBoard } from "../../../src/board/server.ts";
import type { View } from "../../../src/board/shapes.ts";
import type { StateDirectory } from "../../../src/store/directory.ts";

/** A board in this process, on a free port of loopback. */
export async function open(directory: StateDirectory, setting: Partial<BoardSetting> = {}) {
  const assets = new Map([["/", { type: "text/html", body: Buffer.from("page") }]]);
  const board = await openBoard({
    directory,
    policy: () => undefined,
    address: "127.0.0.1",
    port: 0,
    assets,
    warn: () => undefined,
    ...setting,
  });
  onTestFinished(() => board.close());
  // Options with headers of their own make a request without the token.
  const headers = board.ownToken ? { authorization: `Bearer ${board.ownToken}` } : {};
  const ask = async (path: string, options: RequestOptions = {}): Promise<IncomingMessage> =>
    (await once(request(board.url, { path, agent: false, headers, ...options }).end(), "response"))[0].on(
      "error",
      () => undefined,
    );
  const get = async (path: string, options?: RequestOptions) => {
    const response = await ask(path, options);
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  const view = async (query = ""): Promise<View> => JSON.parse((await get(`/view${query}`)).body);
  return { ...board, headers, ask, get, view };
}

/** Reads a stream from now on. */
export function hear(response: IncomingMessage) {
  const events: string[] = [];
  const ids: number[] = [];
  let rest = "";
  response.setEncoding("utf8").on("data", (chunk) => {
    const parts = (rest + chunk).split("\n\n");
    rest = parts.pop() ?? "";
    events.push(...parts);
    ids.push(...parts.flatMap((event) => /^id: (\d+)\nevent: audit\n/.exec(event)?.[1] ?? []).map(Number));
  });
  return { text: () => events.join("\n\n"), ids: () => ids };
}
