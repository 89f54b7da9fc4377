import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { HealError, messageOf, systemCode } from "../model/error.ts";
import type { Policy } from "../model/policy.ts";
import { type Scrub, scrubberOf } from "../model/secrets.ts";
import { followAudit } from "../store/audit-read.ts";
import type { StateDirectory } from "../store/directory.ts";
import { checkExposure } from "./access.ts";
import type { Asset } from "./assets.ts";
import { Chronicle } from "./chronicle.ts";
import { FactReader } from "./facts.ts";
import { route, type Site, sendText } from "./routes.ts";
import { BEAT_MS } from "./shapes.ts";
import { STREAM_LIMITS, type StreamLimits, Streams } from "./stream.ts";
import { OwnToken } from "./token.ts";

const POLL_MS = 200;
const MOST_CONNECTIONS = 256;
const IDLE_MS = 60_000;

export interface BoardSetting {
  directory: StateDirectory;
  /** The policy as it is now. Unset while it is invalid. */
  policy(): Policy | undefined;
  address: string;
  port: number;
  token?: string;
  assets: Map<string, Asset>;
  warn(text: string): void;
  limits?: StreamLimits;
}

interface Board {
  url: string;
  /** Set where the board made its token itself. */
  ownToken?: string;
  close(): void;
}

export async function openBoard(setting: BoardSetting): Promise<Board> {
  const { directory, address, port, token, assets, limits = STREAM_LIMITS } = setting;
  checkExposure(address, token);
  // The secrets of the last valid policy stay masked while it is invalid.
  let scrubber = scrubberOf([]);
  const scrub: Scrub = (text) => scrubber(text);
  const policy = (): Policy | undefined => {
    const current = setting.policy();
    if (current) scrubber = scrubberOf(current.secrets);
    return current;
  };
  policy();
  let lastWarning = "";
  const warn = (error: unknown): string => {
    const text = scrub(messageOf(error));
    if (text !== lastWarning) setting.warn(text);
    lastWarning = text;
    return text;
  };

  const reader = new FactReader(directory, policy);
  const streams = new Streams(directory, scrub, limits);
  const own = token === undefined ? new OwnToken(directory, setting.warn) : undefined;
  const tokens = (): string[] => own?.accepted() ?? [token as string];
  const site: Site = {
    directory,
    tokens,
    isOpen: own !== undefined,
    assets,
    reader,
    streams,
    scrub,
    chronicle: new Chronicle(),
  };
  const server = createServer((request, response) => {
    route(site, request, response).catch((error) => {
      const text = warn(error);
      if (response.headersSent) response.destroy();
      else sendText(response, 500, text);
    });
  });
  server.maxConnections = MOST_CONNECTIONS;
  server.timeout = IDLE_MS;
  await listen(server, address, port);
  server.on("error", warn);

  const closed = new AbortController();
  void keepChronicle(site, closed.signal, warn);
  const timer = nudgeOnChange(site);
  return {
    url: `http://${address.includes(":") ? `[${address}]` : address}:${(server.address() as AddressInfo).port}/`,
    ownToken: own?.value,
    close: () => {
      closed.abort();
      clearInterval(timer);
      server.close();
      server.closeAllConnections();
    },
  };
}

async function listen(server: Server, address: string, port: number): Promise<void> {
  try {
    await once(server.listen(port, address), "listening");
  } catch (error) {
    const cure =
      systemCode(error) === "EADDRNOTAVAIL"
        ? "Give --listen an address of this host."
        : "Choose another port with --port; 0 picks a free one.";
    throw new HealError("usage", `The board cannot listen: ${messageOf(error)}.`, cure);
  }
}

async function keepChronicle(
  { chronicle, directory }: Site,
  signal: AbortSignal,
  warn: (error: unknown) => void,
): Promise<void> {
  while (!signal.aborted) {
    try {
      if (chronicle.seq === 0) chronicle.recall(directory);
      for await (const entry of followAudit(directory, chronicle.seq, signal)) chronicle.add(entry);
    } catch (error) {
      warn(error);
      await sleep(BEAT_MS, undefined, { signal }).catch(() => undefined);
    }
  }
}

/** The state changes without an entry, and a loop goes quiet or a pause ends without any write: hence the beat. */
function nudgeOnChange({ reader, chronicle, streams }: Site): NodeJS.Timeout {
  let known = "";
  return setInterval(() => {
    const stamp = `${reader.stamp()} ${chronicle.seq} ${Math.floor(performance.now() / BEAT_MS)}`;
    if (stamp !== known) streams.nudge();
    known = stamp;
  }, POLL_MS);
}
