import { readFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import type { Channel } from "../../../../src/model/channel.ts";
import { DELIVERY_TIMEOUT_MS } from "../../../../src/notify/channels/deadline.ts";
import { sendThrough } from "../../../../src/notify/channels/index.ts";
import { writeCertificates } from "../../../support/certificates.ts";
import { listen } from "../../../support/server.ts";
import { waitFor } from "../../../support/wait.ts";
import { scratchDir } from "../../config/policy-file.ts";
import { message } from "./message.ts";
import { type Reply, type Service, standIn, TOKEN } from "./stand-ins.ts";

const inHeader = (seconds: number): Reply => ({ status: 429, headers: { "retry-after": `${seconds}` } });
const discordWait = (retry_after: number): Reply => ({ status: 429, json: { retry_after } });
const telegramWait = (retry_after: number): Reply => ({ status: 429, json: { parameters: { retry_after } } });

test.each<[Service, Reply, string, number?, true?]>([
  ["slack", { status: 404 }, "refused"],
  ["slack", { status: 410 }, "refused"],
  ["slack", inHeader(30), "failed", 30_000],
  ["discord", { status: 404 }, "refused"],
  ["discord", discordWait(64.5), "failed", 64_500],
  ["discord", inHeader(30), "failed", 30_000],
  ["telegram", telegramWait(35), "failed", 35_000],
  ["telegram", { status: 401, json: { description: TOKEN } }, "refused"],
  ["ntfy", { status: 429 }, "failed", 5000],
  ["pagerduty", { status: 400, json: { errors: [TOKEN] } }, "refused"],
  ["pagerduty", { status: 429 }, "failed"],
  ["pagerduty", { status: 503 }, "failed"],
  ["apprise", { status: 204 }, "refused"],
  ["apprise", { status: 424 }, "partial"],
  ["webhook", { status: 404 }, "failed", undefined, true],
  ["webhook", { status: 500 }, "failed", undefined, true],
])("%s answering %j is %s", async (service, reply, kind, retryAfterMs, rejected) => {
  let requests = 0;
  const { channel } = await standIn(service, () => {
    requests++;
    return reply;
  });
  const delivery = await sendThrough(channel, message());
  expect(delivery).toEqual({
    kind,
    retryAfterMs,
    rejected,
    reason: expect.stringContaining(`HTTP ${reply.status}`),
  });
  expect(JSON.stringify(delivery)).not.toContain(TOKEN);
  expect(requests).toBe(1);
});

test("a 424 for Apprise's only target has reached nobody, so it is an ordinary failure", async () => {
  const { channel } = await standIn("apprise", () => ({ status: 424 }));
  expect(await sendThrough({ ...channel, urls: ["json://a"] }, message())).toMatchObject({ kind: "failed" });
});

test("Retry-After may be a date", async () => {
  const headers = { "retry-after": new Date(Date.now() + 600_000).toUTCString() };
  const { channel } = await standIn("slack", () => ({ status: 429, headers }));
  expect(await sendThrough(channel, message())).toMatchObject({ retryAfterMs: expect.closeTo(600_000, -5) });
});

test.each<[Service, (seconds: number) => Reply]>([
  ["slack", (seconds) => inHeader(Math.ceil(seconds))],
  ["discord", discordWait],
  ["telegram", (seconds) => telegramWait(Math.ceil(seconds))],
])("a burst gets through %s at one message a second", async (service, limited) => {
  let openAtMs = 0;
  const { channel, taken } = await standIn(service, () => {
    const nowMs = performance.now();
    if (nowMs < openAtMs) return limited((openAtMs - nowMs) / 1000);
    openAtMs = nowMs + 1000;
    return undefined;
  });
  for (const text of ["one", "two", "three"]) {
    expect(await sendThrough(channel, message({ text }))).toEqual({ kind: "delivered" });
  }
  expect(taken).toHaveLength(3);
});

test("a silent server is left in time, in a TLS handshake too, and no socket stays open", async () => {
  const open = new Set<Socket>();
  const server = await listen(
    createServer((socket) => {
      open.add(socket);
      socket.on("close", () => open.delete(socket)).on("error", () => {});
      socket.resume();
    }),
  );
  onTestFinished(() => server.close());
  const address = `://user:${TOKEN}@127.0.0.1:${server.port}`;
  const mail = { type: "email", from: "a@heal.invalid", to: ["b@heal.invalid"] as string[] } as const;
  const channels: Channel[] = [
    { type: "slack", url: `http${address}` },
    { type: "slack", url: `https${address}` },
    { ...mail, url: `smtp${address}` },
    { ...mail, url: `smtps${address}` },
  ];
  const startedMs = performance.now();

  const deliveries = await Promise.all(channels.map((channel) => sendThrough(channel, message())));

  expect(performance.now() - startedMs).toBeLessThan(2 * DELIVERY_TIMEOUT_MS);
  expect(deliveries).toEqual(channels.map(() => ({ kind: "failed", reason: "no answer in 10s" })));
  await waitFor("the sockets to close", () => open.size === 0, DELIVERY_TIMEOUT_MS);
});

test("an untrusted certificate fails a delivery", async () => {
  const dir = scratchDir();
  await writeCertificates(dir);
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(dir, name)));
  const server = await listen(createTlsServer({ key, cert }));
  onTestFinished(() => server.close());
  const delivery = await sendThrough({ type: "slack", url: `https://127.0.0.1:${server.port}/` }, message());
  expect(delivery).toEqual({ kind: "failed", reason: "DEPTH_ZERO_SELF_SIGNED_CERT" });
});

test("an address that cannot be read fails without being quoted", async () => {
  const delivery = await sendThrough({ type: "discord", url: `no url ${TOKEN}` }, message());
  expect(delivery).toEqual({ kind: "failed", reason: "ERR_INVALID_URL" });
});
