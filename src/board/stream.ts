import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Scrub } from "../model/secrets.ts";
import { findChainEnd } from "../store/audit-head.ts";
import { followAudit } from "../store/audit-read.ts";
import type { StateDirectory } from "../store/directory.ts";
import { stepOf } from "./chronicle.ts";
import { scrubbedJson } from "./scrubbed-json.ts";

export interface StreamLimits {
  clients: number;
  /** A client that takes nothing for this long is dropped. It loses nothing: it comes back with its last id. */
  stallMs: number;
}

export const STREAM_LIMITS: StreamLimits = { clients: 32, stallMs: 30_000 };

/** Server-sent events. Each client reads the log on disk at its own pace, so nothing queues up for a slow one. */
export class Streams {
  private readonly clients = new Set<ServerResponse>();

  constructor(
    private readonly directory: StateDirectory,
    private readonly scrub: Scrub,
    private readonly limits: StreamLimits,
  ) {}

  get isFull(): boolean {
    return this.clients.size >= this.limits.clients;
  }

  /** Says that the view is worth fetching. A client that is behind hears of it at a later beat. */
  nudge(): void {
    for (const client of this.clients)
      if (!client.writableNeedDrain) client.write("event: view\ndata: {}\n\n");
  }

  /** Sends the entries after `afterSeq`, or else the new ones, until the client leaves. Without entries, only nudges. */
  async serve(response: ServerResponse, afterSeq: number | undefined, withEntries: boolean): Promise<void> {
    const { seq } = findChainEnd(this.directory).head;
    // An id beyond the end is from a log that was moved away, and the new one counts from 1.
    const fromSeq = afterSeq === undefined ? seq : afterSeq > seq ? 0 : afterSeq;
    const left = new AbortController();
    response.once("close", () => left.abort());
    response.writeHead(200, { "content-type": "text/event-stream", "x-accel-buffering": "no" });
    // The id lets a client resume even if it is cut off before its first entry.
    response.write(`retry: 1000\nid: ${fromSeq}\nevent: view\ndata: {}\n\n`);
    this.clients.add(response);
    try {
      if (!withEntries) await once(left.signal, "abort");
      for await (const entry of followAudit(this.directory, fromSeq, left.signal)) {
        const data = scrubbedJson(stepOf(entry), this.scrub);
        if (!response.write(`id: ${entry.seq}\nevent: audit\ndata: ${data}\n\n`))
          await this.drained(response, left.signal);
      }
    } finally {
      this.clients.delete(response);
      response.destroy();
    }
  }

  private async drained(response: ServerResponse, left: AbortSignal): Promise<void> {
    const stall = setTimeout(() => response.destroy(), this.limits.stallMs);
    // It rejects only once the client has gone, which ends the stream too.
    await once(response, "drain", { signal: left }).catch(() => undefined);
    clearTimeout(stall);
    // A fast client that is far behind must not keep the others waiting.
    await nextTurn();
  }
}
