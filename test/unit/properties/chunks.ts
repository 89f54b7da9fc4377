import fc from "fast-check";

/** The lengths of the pieces in which a stream arrives. */
export const chunking = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

export function inChunks(bytes: Buffer, lengths: number[]) {
  const chunks: Buffer[] = [];
  for (let start = 0; start < bytes.length; start += chunks.at(-1)?.length ?? 0)
    chunks.push(bytes.subarray(start, start + (lengths[chunks.length % lengths.length] ?? 1)));
  return chunks;
}
