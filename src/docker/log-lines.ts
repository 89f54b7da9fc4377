import type { Container } from "../model/container.ts";
import { SECOND } from "../model/time.ts";
import { type Connection, streamFrom, unless } from "./connection.ts";
import { readOutput } from "./frames.ts";

/** Not yet scrubbed. The time has a fraction, which tells the lines of one millisecond apart. */
export interface LogLine {
  atMs: number;
  text: string;
}

const MOST_LINES = 3000;
const MOST_BYTES = 1024 * 1024;
const TIMEOUT_MS = 5 * SECOND;
const DATED_LINE = /^(\d{4}-[\d-]+T[\d:]+)(\.\d+)?(Z|[+-][\d:]+) (.*?)\r?$/s;

/** The newest lines after an instant. Unset where the container's log driver cannot be read. */
export function readLogLines(
  connection: Connection,
  { id, tty }: Container,
  afterMs: number,
): Promise<LogLine[] | undefined> {
  const call = { what: "read a container's log", needs: "CONTAINERS=1", timeoutMs: TIMEOUT_MS, pooled: true };
  const lines = connection.call(call, async ({ docker, skewMs }) => {
    const since = (Math.floor(afterMs + skewMs) / SECOND).toFixed(3);
    const options = { stdout: true, stderr: true, timestamps: true, tail: MOST_LINES, since };
    const stream = await streamFrom(docker, `/containers/${id}/logs?`, options);
    const output = await readOutput(stream, { framed: !tty, maxBytes: MOST_BYTES });
    return output.split("\n").flatMap((line) => {
      const [, second, fraction = "0", zone, text = ""] = DATED_LINE.exec(line) ?? [];
      const atMs = Date.parse(`${second}${zone}`) + Number(fraction) * SECOND - skewMs;
      return atMs > afterMs ? [{ atMs, text }] : [];
    });
  });
  return unless(501, lines);
}
