import { isWithin, MINUTE } from "../../model/time.ts";
import type { Finding } from "../check.ts";
import { ProbeMemory } from "../memory.ts";
import { converse, type Step } from "./converse.ts";
import type { Protocol, Server } from "./protocol.ts";

const PROTOCOL_3 = 0x0003_0000;
const HEADER_BYTES = 5;
const LONGEST_MESSAGE = 30_000;
const CANNOT_CONNECT_NOW = "57P03";
const TERMINATE = Buffer.from("X\0\0\0\x04");
const STARTUP = startupPacket(PROTOCOL_3, "user\0postgres\0database\0postgres\0application_name\0heal\0\0");
const SSL_REQUEST = startupPacket(80_877_103, "");
const PAUSE_AFTER_REFUSAL_MS = 10 * MINUTE;
const ALIVE = { verdict: "pass", detail: "answered as PostgreSQL" } as const;
const FOREIGN: Step = { verdict: "unknown", detail: "answered, but not as PostgreSQL" };

const refusedAtMs = new ProbeMemory<number>();

export const postgres: Protocol = {
  probe,
  // The official image fills a new database while the server listens on no port.
  startup: { begins: /The files belonging to this database system/, ends: /listening on IPv[46]/ },
};

/**
 * Begins a login and leaves when asked for the password, as `pg_isready` does, which the server does not log. One that
 * refuses the login outright logs that, so it is mostly asked whether it has TLS, which shows life but not recovery.
 */
async function probe(server: Server): Promise<Finding> {
  const { key, nowMs } = server;
  if (server.routine && isWithin(PAUSE_AFTER_REFUSAL_MS, refusedAtMs.get(key), nowMs))
    return converse(server, { opening: SSL_REQUEST, read: readSslAnswer });
  const finding = await converse(server, { opening: STARTUP, read: readPostgres });
  if (finding.verdict === "pass" && finding.detail !== ALIVE.detail) refusedAtMs.set(key, nowMs);
  return finding;
}

function readSslAnswer(reply: Buffer): Step {
  return reply.length === 1 && "SN".includes(reply.toString()) ? ALIVE : readPostgres(reply);
}

export function readPostgres(reply: Buffer): Step {
  // A server with no room for another process says so in the protocol of before 2003.
  if (reply.toString("latin1", 0, HEADER_BYTES) === "Ecould not fork".slice(0, HEADER_BYTES)) return ALIVE;
  for (let at = 0; at < reply.length; ) {
    const type = reply.toString("latin1", at, at + 1);
    if (!(at === 0 ? "RE" : "ESKNZ").includes(type)) return FOREIGN;
    if (reply.length < at + HEADER_BYTES) return undefined;
    const length = reply.readUInt32BE(at + 1);
    if (length < 4 || length > LONGEST_MESSAGE) return FOREIGN;
    const end = at + 1 + length;
    if (reply.length < end) return undefined;
    const body = reply.subarray(at + HEADER_BYTES, end);
    if (type === "E") return readError(body);
    if (type === "Z") return { ...ALIVE, send: TERMINATE };
    // Request 0 says that no password is needed. Leaving before the session is ready would be logged.
    if (type === "R" && body.some((byte) => byte !== 0)) return ALIVE;
    at = end;
  }
  return undefined;
}

function readError(body: Buffer): Step {
  const fields = body.toString().split("\0");
  const field = (letter: string): string | undefined => fields.find((each) => each[0] === letter)?.slice(1);
  const code = field("C");
  if (!code) return FOREIGN;
  return code === CANNOT_CONNECT_NOW
    ? { verdict: "starting", detail: `says: ${field("M")}` }
    : { verdict: "pass", detail: `${ALIVE.detail} (${code})` };
}

function startupPacket(code: number, parameters: string): Buffer {
  const packet = Buffer.concat([Buffer.alloc(8), Buffer.from(parameters)]);
  packet.writeUInt32BE(packet.length, 0);
  packet.writeUInt32BE(code, 4);
  return packet;
}
