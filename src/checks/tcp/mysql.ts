import type { Finding } from "../check.ts";
import { deadline, overdue } from "../connection-errors.ts";
import { ProbeMemory } from "../memory.ts";
import { converse, type Step } from "./converse.ts";
import type { Protocol, Server } from "./protocol.ts";

const HEADER_BYTES = 4;
const LONGEST_PACKET = 4096;
const GREETING = 10;
const OK = 0;
const ERROR = 0xff;
const AUTH_SWITCH = 0xfe;
/** LONG_PASSWORD, PROTOCOL_41, SECURE_CONNECTION and PLUGIN_AUTH. */
const CAPABILITIES = 0x0008_8201;
const UTF8 = 33;
const QUIT = 1;
const ALIVE = { verdict: "pass", detail: "answered as MySQL" } as const;
const FOREIGN: Step = { verdict: "unknown", detail: "answered, but not as MySQL" };

const unanswered = new ProbeMemory<Promise<Finding> | undefined>();

export const mysql: Protocol = {
  probe,
  // Crash recovery comes before the port opens. The official images fill a new database with `port: 0`.
  startup: {
    begins: /(starting|Starting MariaDB .{0,200}) as process|InnoDB: .{0,40}(crash recovery|[Tt]o recover)/,
    ends: /socket: .{0,200} port: [1-9]/,
  },
};

/**
 * Tries to log in with no password. The greeting alone would show life, but a client that leaves after it counts
 * towards `max_connect_errors`, and at 100 the server blocks the host. A refused login does not count. MariaDB logs
 * either.
 */
async function probe(server: Server): Promise<Finding> {
  const { key, timeoutMs } = server;
  // Connections that heal gave up on would all count when a frozen server wakes, so one is kept and waited on.
  const waiting = unanswered.get(key);
  if (waiting && !(await endsWithin(timeoutMs, waiting))) return overdue("response", timeoutMs);
  unanswered.set(key, undefined);
  const finding = await converse(server, {
    read: readMysql,
    onOverdue: (later) => unanswered.set(key, later),
  });
  return { ...finding, logged: true };
}

function endsWithin(timeoutMs: number, exchange: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const cancel = deadline(timeoutMs, () => resolve(false));
    exchange.then(() => {
      cancel();
      resolve(true);
    });
  });
}

export function readMysql(reply: Buffer): Step {
  if (reply.length < HEADER_BYTES) return undefined;
  const length = reply.readUIntLE(0, 3);
  const sequence = reply.readUInt8(3);
  if (length === 0 || length > LONGEST_PACKET || sequence > 8) return FOREIGN;
  if (reply.length < HEADER_BYTES + length) return undefined;
  const type = reply.readUInt8(HEADER_BYTES);
  if (type === ERROR) return ALIVE;
  if (sequence === 0) return type === GREETING ? { send: packet(1, login()) } : FOREIGN;
  if (type === AUTH_SWITCH) return { send: packet(sequence + 1, Buffer.alloc(0)) };
  return type === OK ? { ...ALIVE, send: packet(0, Buffer.of(QUIT)) } : ALIVE;
}

function login(): Buffer {
  const fixed = Buffer.alloc(32);
  fixed.writeUInt32LE(CAPABILITIES, 0);
  fixed.writeUInt32LE(LONGEST_PACKET, 4);
  fixed.writeUInt8(UTF8, 8);
  return Buffer.concat([fixed, Buffer.from("heal\0\0mysql_native_password\0")]);
}

function packet(sequence: number, body: Buffer): Buffer {
  const header = Buffer.of(0, 0, 0, sequence);
  header.writeUIntLE(body.length, 0, 3);
  return Buffer.concat([header, body]);
}
