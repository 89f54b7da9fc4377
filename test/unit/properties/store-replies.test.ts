import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readMysql } from "../../../src/checks/tcp/mysql.ts";
import { readPostgres } from "../../../src/checks/tcp/postgres.ts";
import { readRedis } from "../../../src/checks/tcp/redis.ts";

const SEEDED = { seed: 20_300_101, numRuns: 300 };
const text = fc.stringMatching(/^[ -~]{0,80}$/);

function message(type: string, body: string) {
  const bytes = Buffer.from(`${type}....${body}`, "latin1");
  bytes.writeUInt32BE(bytes.length - 1, 1);
  return bytes;
}
const packet = (sequence: number, type: number, rest: string) =>
  Buffer.concat([Buffer.of(rest.length + 1, 0, 0, sequence, type), Buffer.from(rest)]);
const refusal = (code: string, said: string) => message("E", `SFATAL\0C${code}\0M${said}\0\0`);

const REPLIES = {
  postgres: [
    [(said) => message("R", `\0\0\0\x0a${said}\0\0`), "pass"],
    [(said) => Buffer.concat([message("R", "\0\0\0\0"), message("S", said), message("Z", "I")]), "pass"],
    [(said) => refusal("53300", said), "pass"],
    [(said) => Buffer.from(`Ecould not fork new process for connection: ${said}\n\0`), "pass"],
    [(said) => refusal("57P03", said), "starting"],
  ],
  mysql: [
    [(said) => packet(0, 0xff, said), "pass"],
    [(said) => packet(2, 0xff, said), "pass"],
    [(said) => packet(2, 0, said), "pass"],
  ],
  redis: [
    [() => Buffer.from("+PONG\r\n"), "pass"],
    [(said) => Buffer.from(`-NOAUTH ${said}\r\n`), "pass"],
    [(said) => Buffer.from(`-LOADING ${said}\r\n`), "starting"],
  ],
};

describe.each([
  ["postgres", readPostgres],
  ["mysql", readMysql],
  ["redis", readRedis],
])("the reader of %s", (name, read) => {
  const replies = fc
    .tuple(fc.constantFrom(...REPLIES[name]), text)
    .map(([[make, verdict], said]) => [make(said), verdict]);

  test("gives one verdict, wherever the reply is cut", () => {
    const property = fc.property(replies, ([reply, verdict]) => {
      expect(read(reply)?.verdict).toBe(verdict);
      for (let end = 1; end < reply.length; end++)
        expect(read(reply.subarray(0, end))?.verdict ?? verdict).toBe(verdict);
    });
    fc.assert(property, SEEDED);
  });

  test("neither throws nor fails a server for damaged or random bytes", () => {
    const damaged = fc
      .tuple(replies, fc.nat(), fc.nat(255))
      .map(([[reply], at, byte]) => reply.with(at % reply.length, byte));
    const property = fc.property(fc.oneof(damaged, fc.uint8Array({ minLength: 1 })), (bytes) => {
      expect(read(Buffer.from(bytes))?.verdict).not.toBe("fail");
    });
    fc.assert(property, { ...SEEDED, numRuns: 3000 });
  });
});
