import { lookup } from "node:dns";
import { type IncomingMessage, request } from "node:http";
import { isIP, type LookupFunction, type Socket, connect as tcpConnect } from "node:net";
import { checkServerIdentity, connect as tlsConnect } from "node:tls";
import type { Trust } from "../../model/policy.ts";
import { secureContextOf } from "./trust.ts";

/** What Chromium takes. */
const MOST_HEADER_BYTES = 256 * 1024;

/** Where a request has got to, which decides what a failure means. */
export interface Progress {
  stage: "lookup" | "connect" | "tls" | "response";
  socket?: Socket;
}

/** Where one request goes. */
export interface Hop {
  /** A name or an IP address. */
  host: string;
  port: number;
  path: string;
  headers: Record<string, string>;
  /** Unset for plain HTTP. `name` is what the certificate must be for. */
  tls?: Trust & { name: string };
}

/**
 * One GET on a new connection: a kept one would hide a server that no longer accepts. Node's own client is used
 * for its lenient parser, which takes what curl and browsers take.
 */
export function get(hop: Hop, progress: Progress): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const options = {
      path: hop.path,
      headers: hop.headers,
      setHost: false,
      insecureHTTPParser: true,
      maxHeaderSize: MOST_HEADER_BYTES,
      createConnection: () => open(hop, progress),
    };
    request(options, resolve).on("error", reject).end();
  });
}

function open({ host, port, tls }: Hop, progress: Progress): Socket {
  const reached = (stage: Progress["stage"]) => (): void => {
    progress.stage = stage;
  };
  const resolver: LookupFunction = (name, options, callback) => {
    progress.stage = "lookup";
    lookup(name, options, (error, address, family) => {
      if (!error) progress.stage = "connect";
      callback(error, address, family);
    });
  };
  progress.stage = "connect";
  const options = { host, port, lookup: resolver };
  progress.socket = tls
    ? tlsConnect({
        ...options,
        servername: isIP(tls.name) ? undefined : tls.name,
        secureContext: secureContextOf(tls),
        rejectUnauthorized: tls.verify !== false,
        checkServerIdentity: (_, certificate) => checkServerIdentity(tls.name, certificate),
      })
        .on("connect", reached("tls"))
        .on("secureConnect", reached("response"))
    : tcpConnect(options).on("connect", reached("response"));
  return progress.socket;
}
