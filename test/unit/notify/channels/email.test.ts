import { hostname } from "node:os";
import type { SMTPServerOptions } from "smtp-server";
import { expect, onTestFinished, test } from "vitest";
import { greetingName } from "../../../../src/notify/channels/email.ts";
import { sendThrough } from "../../../../src/notify/channels/index.ts";
import { LOGIN, mailServer } from "./mail-server.ts";
import { message } from "./message.ts";

interface Trial {
  server?: SMTPServerOptions;
  origin?: string;
  to?: string[];
  text?: string;
}

async function mail({
  server,
  origin = `smtp://${LOGIN}@127.0.0.1`,
  to = ["ops@heal.invalid"],
  text = "Hi",
}: Trial) {
  const { port, close, mails, logins } = await mailServer(server);
  onTestFinished(close);
  const channel = { type: "email", url: `${origin}:${port}`, from: "heal@heal.invalid", to } as const;
  return { delivery: await sendThrough(channel, message({ text })), mails, logins };
}

test("a log line adds no header, recipient or command", async () => {
  const to = ["a@heal.invalid", "b@heal.invalid"];
  const text = "web\rBcc: x@heal.invalid\r\nCc: x@heal.invalid\r\n.\r\nQUIT\nthe end";
  const { delivery, mails } = await mail({ to, text });
  expect(delivery).toEqual({ kind: "delivered" });
  expect(mails).toMatchObject([{ to, body: expect.stringContaining("the end") }]);
  expect(mails[0]?.head).toContain("Content-Type: text/plain");
  expect(mails[0]?.head).not.toMatch(/^b?cc:/im);
});

test.each<[string, Trial, string, string]>([
  ["an unknown recipient", { to: ["550@heal.invalid"] }, "refused", "SMTP 550 (EENVELOPE)"],
  ["greylisting", { to: ["451@heal.invalid"] }, "failed", "SMTP 451 (EENVELOPE)"],
  ["a wrong password", { origin: "smtp://heal:hunter2@127.0.0.1" }, "refused", "SMTP 535 (EAUTH)"],
  [
    "one bad recipient of two",
    { to: ["550@heal.invalid", "ops@heal.invalid"] },
    "refused",
    "SMTP: 1 of 2 recipients were rejected",
  ],
])("%s is told by its code alone", async (_name, trial, kind, reason) => {
  expect((await mail(trial)).delivery).toEqual({ kind, reason });
});

// 127.1 reaches loopback, but heal does not know that spelling, and so treats it as another machine.
test.each<[string, Trial]>([
  ["offers no STARTTLS", { origin: `smtp://${LOGIN}@127.1`, server: { disabledCommands: ["STARTTLS"] } }],
  ["has an untrusted certificate", { origin: `smtp://${LOGIN}@127.1` }],
  ["has one on smtps", { origin: `smtps://${LOGIN}@127.0.0.1`, server: { secure: true } }],
])("a server that %s gets no credentials", async (_name, trial) => {
  expect(await mail(trial)).toMatchObject({
    delivery: { reason: expect.stringMatching(/ETLS|ESOCKET/) },
    logins: [],
    mails: [],
  });
});

test.each([
  ["shop-1.example.com", "heal@shop.example", "shop-1.example.com"],
  ["shop-1", "heal@shop.example", "shop.example"],
  ["localhost.localdomain", "Heal <heal@shop.example>", "shop.example"],
  ["10.0.0.1", "heal@bücher.example", "xn--bcher-kva.example"],
])("the host %s, sending as %s, greets as %s", (host, from, name) => {
  expect(greetingName(host, from)).toBe(name);
});

test("the server is greeted by that name", async () => {
  const names = [];
  const onMailFrom = (_address, session, done) => done(void names.push(session.hostNameAppearsAs));
  await mail({ server: { onMailFrom } });
  expect(names).toEqual([greetingName(hostname(), "heal@heal.invalid").toLowerCase()]);
});
