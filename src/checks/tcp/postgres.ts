import type { Dialogue, Step } from "./converse.ts";

const PROTOCOL_3 = 0x0003_0000;
const HEADER_BYTES = 5;
const LONGEST_MESSAGE = 30_000;
const CANNOT_CONNECT_NOW = "57P03";
const TERMINATE = Buffer.from("X\0\0\0\x04");
const STARTUP = startupPacket(PROTOCOL_3, "user\0postgres\0database\0postgres\0application_name\0heal\0\0");
const ALIVE = { verdict: "pass", detail: "answered as PostgreSQL" } as const;
const FOREIGN: Step = { verdict: "unknown", detail: "answered, but not as PostgreSQL" };

/** Begins a login and leaves when asked for the password, as `pg_isready` does. The server logs nothing for that. */
export function postgresDialogue(): Dialogue {
  return { opening: STARTUP, read: readPostgres };
}

export function readPostgres(reply: Buffer): Step {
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
