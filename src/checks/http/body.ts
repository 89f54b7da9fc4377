import type { IncomingMessage } from "node:http";
import { pipeline, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { SECOND } from "../../model/time.ts";

const MOST_BYTES = 2 * 1024 * 1024;
const MOST_DRAINED_BYTES = 256 * 1024;
const DRAIN_MS = SECOND;

const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** The body, or as much as it took to find the text. `unread` says why heal has not seen all that it needs. */
export interface Body {
  text: string;
  unread?: string;
}

/** Some servers compress unasked, so the body is decoded. The limit applies to what comes out. */
export async function readBody(response: IncomingMessage, until?: string): Promise<Body> {
  const encoding = response.headers["content-encoding"]?.toLowerCase() ?? "";
  const decoder = DECODERS.get(encoding)?.();
  const source: Readable = decoder ? pipeline(response, decoder, () => undefined) : response;
  const wanted = until === undefined ? undefined : Buffer.from(until);
  const chunks: Buffer[] = [];
  const body = (unread?: string): Body => ({ text: Buffer.concat(chunks).toString(), unread });
  const undecoded = `a body in an encoding that heal cannot read (${encoding})`;
  let bytes = 0;
  let tail: Buffer = Buffer.alloc(0);
  try {
    for await (const chunk of source.iterator({ destroyOnReturn: decoder !== undefined })) {
      chunks.push(chunk);
      bytes += chunk.length;
      tail = wanted ? Buffer.concat([tail.subarray(-wanted.length), chunk]) : tail;
      if (wanted && tail.includes(wanted)) return body();
      if (bytes > MOST_BYTES) return body("more than the 2 MB that heal reads");
    }
  } catch (error) {
    if (decoder && /^(Z_|ERR__)/.test((error as NodeJS.ErrnoException).code ?? "")) return body(undecoded);
    throw error;
  }
  return body(decoder || ["", "identity", "none", "utf-8"].includes(encoding) ? undefined : undecoded);
}

/** Lets a short answer end, since servers log a client that hangs up on them. Nothing waits for that. */
export function discard(response: IncomingMessage): void {
  const { socket } = response;
  if (response.complete || response.destroyed) {
    socket?.destroy();
    return;
  }
  const close = (): void => {
    clearTimeout(timer);
    socket.destroy();
  };
  const timer = setTimeout(close, DRAIN_MS).unref();
  let bytes = 0;
  socket.unref();
  response.on("error", close).on("end", close);
  response.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > MOST_DRAINED_BYTES) close();
  });
}
