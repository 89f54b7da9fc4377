import { hostname } from "node:os";
import { unescape as percentDecode } from "node:querystring";
import { domainToASCII } from "node:url";
import { createTransport } from "nodemailer";
import { systemCode } from "../../model/error.ts";
import { fingerprint } from "../../model/fingerprint.ts";
import { hostOf, isLoopback } from "../../model/host-name.ts";
import type { Message } from "../../model/message.ts";
import type { Delivery, Send } from "./channel.ts";
import { headline } from "./cut.ts";
import { withinDeadline } from "./deadline.ts";

export const send: Send<"email"> = ({ url, from, to }, message) =>
  withinDeadline(async (signal) => {
    const address = new URL(url);
    const { protocol, port, username, password } = address;
    const host = hostOf(address);
    const secure = protocol === "smtps:";
    const auth = username ? { user: percentDecode(username), pass: percentDecode(password) } : undefined;
    // A relay on this machine rarely has a certificate that would verify, and needs none.
    const tls = isLoopback(host) ? { ignoreTLS: true } : { requireTLS: auth !== undefined };
    const transport = createTransport({
      host,
      port: Number(port || (secure ? 465 : 587)),
      name: greetingName(hostname(), from),
      secure,
      auth,
      ...tls,
      // Drops the socket at once: a silent peer would keep a finished run alive.
      socketCloseTimeout: 0,
    });
    try {
      const { rejected } = await transport.sendMail({ from, to, signal, ...mailOf(message) });
      if (rejected.length === 0) return { kind: "delivered" };
      // Another try would repeat it to those who have it.
      return { kind: "refused", reason: `SMTP: ${rejected.length} of ${to.length} recipients were rejected` };
    } catch (error) {
      const delivery = judgeReply(error);
      if (!delivery) throw error;
      return delivery;
    }
  });

/** The name for EHLO. Relays such as Google's refuse a generic one, so a host without a full name gives the sender's domain. */
export function greetingName(hostName: string, from: string): string {
  const isFull = /^(?:[a-z\d-]+\.)+(?!(?:local|localdomain|localhost)$)[a-z][a-z\d-]*$/i.test(hostName);
  return isFull ? hostName : domainToASCII(/@([^@>]+)>?$/.exec(from)?.[1] ?? "") || hostName;
}

function mailOf({ id, incident, text, atMs }: Message): object {
  return {
    subject: headline(text, 150),
    text,
    date: new Date(atMs),
    messageId: `<${id}@heal.invalid>`,
    // Threads the mails of one incident.
    references: `<${fingerprint(incident)}@heal.invalid>`,
    headers: { "Auto-Submitted": "auto-generated" },
  };
}

/** Only the numbers: a server's words may quote the login. */
function judgeReply(error: unknown): Delivery | undefined {
  const status = error instanceof Error && "responseCode" in error ? Number(error.responseCode) : 0;
  if (!status) return undefined;
  const reason = `SMTP ${status} (${systemCode(error) ?? "reply"})`;
  if (status >= 500) return { kind: "refused", reason };
  // Only an answer to the text itself can be about this one message.
  return { kind: "failed", reason, rejected: systemCode(error) === "EMESSAGE" || undefined };
}
