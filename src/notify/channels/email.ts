import { isIPv4 } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { createTransport } from "nodemailer";
import { systemCode } from "../../model/error.ts";
import { fingerprint } from "../../model/fingerprint.ts";
import type { Message } from "../../model/message.ts";
import type { Delivery, Send } from "./channel.ts";
import { headline } from "./cut.ts";
import { withinDeadline } from "./deadline.ts";

export const send: Send<"email"> = ({ url, from, to }, message) =>
  withinDeadline(async (signal) => {
    const { protocol, hostname, port, username, password } = new URL(url);
    const host = hostname.replace(/^\[|\]$/g, "").toLowerCase();
    const secure = protocol === "smtps:";
    const auth = username ? { user: percentDecode(username), pass: percentDecode(password) } : undefined;
    // A relay on this machine rarely has a certificate that would verify, and needs none.
    const tls = isLoopback(host) ? { ignoreTLS: true } : { requireTLS: auth !== undefined };
    const transport = createTransport({
      host,
      port: Number(port || (secure ? 465 : 587)),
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

function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."));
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
  return {
    kind: status >= 500 ? "refused" : "failed",
    reason: `SMTP ${status} (${systemCode(error) ?? "reply"})`,
  };
}
