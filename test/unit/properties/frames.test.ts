import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readOutput } from "../../../src/docker/frames.ts";
import { chunking, inChunks } from "./chunks.ts";

type Frame = { stream: number; text: string };

const text = fc.string({ unit: fc.constantFrom("a", "\n", "é", "💥", "\0", "\x01"), maxLength: 30 });
const frames = fc.array(fc.record({ stream: fc.constantFrom(1, 2), text }));
const textOf = (all: Frame[]) => all.map((frame) => frame.text).join("");

function encode(all: Frame[], framed = true) {
  const parts = all.flatMap((frame) => {
    const header = Buffer.from([frame.stream, 0, 0, 0, 0, 0, 0, 0]);
    header.writeUInt32BE(Buffer.byteLength(frame.text), 4);
    return [...(framed ? [header] : []), Buffer.from(frame.text)];
  });
  return Buffer.concat(parts);
}

const read = (bytes: Buffer, lengths: number[], options: Partial<Parameters<typeof readOutput>[1]>) =>
  readOutput(Readable.from(inChunks(bytes, lengths)), { framed: true, maxBytes: 1e6, ...options });

test("output is the same however the stream is cut into chunks", async () => {
  await fc.assert(
    fc.asyncProperty(frames, chunking, fc.boolean(), async (all, lengths, framed) => {
      expect(await read(encode(all, framed), lengths, { framed })).toBe(textOf(all));
    }),
  );
});

test("standard error can be left out", async () => {
  await fc.assert(
    fc.asyncProperty(frames, chunking, async (all, lengths) => {
      const wanted = textOf(all.filter(({ stream }) => stream === 1));
      expect(await read(encode(all), lengths, { stdoutOnly: true })).toBe(wanted);
    }),
  );
});

test("long output is cut to the whole lines at its end", async () => {
  await fc.assert(
    fc.asyncProperty(frames, chunking, fc.integer({ min: 1, max: 80 }), async (all, lengths, maxBytes) => {
      const lines = textOf(all).split("\n");
      const room = Buffer.byteLength(textOf(all)) > maxBytes ? maxBytes - 1 : maxBytes;
      const endings = lines.map((_, index) => lines.slice(index).join("\n"));
      const longest = endings.find((ending) => Buffer.byteLength(ending) <= room) ?? "";
      expect(await read(encode(all), lengths, { maxBytes })).toBe(longest);
    }),
    { numRuns: 300 },
  );
});

test("any bytes give a text within the limit", async () => {
  await fc.assert(
    fc.asyncProperty(fc.uint8Array({ maxLength: 200, size: "max" }), chunking, async (bytes, lengths) => {
      expect((await read(Buffer.from(bytes), lengths, { maxBytes: 16 })).length).toBeLessThanOrEqual(16);
    }),
  );
});
