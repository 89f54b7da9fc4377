const HEADER_BYTES = 8;

/**
 * The last `maxBytes` of a log or exec stream. Without a TTY the engine wraps output in frames:
 * a stream byte, three zeros, a 32-bit length, then the data.
 */
export async function readOutput(
  stream: AsyncIterable<Buffer | string>,
  { framed, maxBytes, stdoutOnly }: { framed: boolean; maxBytes: number; stdoutOnly?: boolean },
): Promise<string> {
  const kept: Buffer[] = [];
  let keptBytes = 0;
  let header = Buffer.alloc(0);
  let frameLeft = framed ? 0 : Number.POSITIVE_INFINITY;
  let wanted = true;
  for await (const chunk of stream) {
    let rest = Buffer.from(chunk);
    while (rest.length > 0) {
      const take = Math.min(rest.length, frameLeft || HEADER_BYTES - header.length);
      const piece = rest.subarray(0, take);
      rest = rest.subarray(take);
      if (frameLeft === 0) {
        header = Buffer.concat([header, piece]);
        if (header.length < HEADER_BYTES) continue;
        frameLeft = header.readUInt32BE(4);
        wanted = !stdoutOnly || header[0] === 1;
        header = Buffer.alloc(0);
        continue;
      }
      frameLeft -= take;
      if (!wanted) continue;
      kept.push(piece);
      keptBytes += take;
      if (keptBytes > 2 * maxBytes) {
        kept.splice(0, kept.length, Buffer.concat(kept).subarray(-maxBytes - 1));
        keptBytes = maxBytes + 1;
      }
    }
  }
  const text = Buffer.concat(kept).subarray(-maxBytes).toString();
  // The first line of a cut output is partial, and half a secret would escape scrubbing.
  return keptBytes > maxBytes ? text.slice(text.indexOf("\n") + 1 || text.length) : text;
}

/** An upper bound: a frame's header can hold a newline byte too. */
export async function countLines(stream: AsyncIterable<Buffer>): Promise<number> {
  let lines = 0;
  for await (const chunk of stream)
    for (let at = chunk.indexOf("\n"); at >= 0; at = chunk.indexOf("\n", at + 1)) lines++;
  return lines;
}
