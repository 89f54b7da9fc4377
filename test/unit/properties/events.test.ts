import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { liveEvents, readHistory } from "../../../src/docker/events.ts";
import { chunking, inChunks } from "./chunks.ts";

// Go escapes the two Unicode line separators, and JSON.stringify does not.
const encode = (replies: object[]) =>
  Buffer.from(
    replies
      .map((each) => `${JSON.stringify(each)}\n`)
      .join("")
      .replace(/[\u2028\u2029]/g, (separator) => `\\u${separator.charCodeAt(0).toString(16)}`),
  );
const reply = fc.record({
  Type: fc.constantFrom("container", "container", "network", "image"),
  Action: fc.constantFrom("start", "die", "stop", "health_status: unhealthy", "exec_start: sh -c true"),
  Actor: fc.record({
    ID: fc.stringMatching(/^[0-9a-f]{12}$/),
    Attributes: fc.record({ name: fc.string({ unit: "binary" }) }),
  }),
  time: fc.integer({ min: 1 }),
});
type Reply = typeof reply extends fc.Arbitrary<infer T> ? T : never;

const lifeEvents = (replies: Reply[], skewMs = 0) =>
  replies
    .filter(({ Type, Action }) => Type === "container" && !Action.startsWith("exec_"))
    .map(({ Action, Actor, time }) => ({
      action: Action,
      containerId: Actor.ID,
      name: Actor.Attributes.name,
      atMs: time * 1000 - skewMs,
    }));
const streamOf = (bytes: Buffer, lengths: number[]) => Readable.from(inChunks(bytes, lengths));

test("the history is the same however the stream is cut into chunks", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(reply), chunking, fc.integer(), async (replies, lengths, skewMs) => {
      expect(await readHistory(streamOf(encode(replies), lengths), skewMs)).toMatchObject({
        events: lifeEvents(replies, skewMs),
        completeSinceMs: 0,
      });
    }),
  );
});

test("a full log is complete only from its oldest entry, whatever that is about", async () => {
  await fc.assert(
    fc.asyncProperty(reply, reply, async (oldest, other) => {
      const history = await readHistory(streamOf(encode([oldest, ...Array(255).fill(other)]), [4096]), 0);
      expect(history.completeSinceMs).toBe(oldest.time * 1000);
    }),
    { numRuns: 20 },
  );
});

test("a live stream that is cut anywhere gives its whole events in order, and then an error", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(reply), chunking, fc.nat(), async (replies, lengths, place) => {
      const bytes = encode(replies);
      const cut = place % (bytes.length + 1);
      const whole = replies.filter((_, index) => encode(replies.slice(0, index + 1)).length - 1 <= cut);
      const seen: object[] = [];
      const follow = async () => {
        for await (const event of liveEvents(streamOf(bytes.subarray(0, cut), lengths), 0)) seen.push(event);
      };
      await expect(follow()).rejects.toThrow();
      expect(seen).toMatchObject(lifeEvents(whole));
    }),
  );
});
