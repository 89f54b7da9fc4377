import { connect } from "node:net";
import { connect as tlsConnect } from "node:tls";
import { systemCode } from "../../model/error.ts";
import type { Finding, Judgement } from "../check.ts";
import { deadline, notConnected, overdue } from "../connection-errors.ts";
import { secureContextOf } from "../http/trust.ts";

const MOST_REPLY_BYTES = 64 * 1024;

/** What the reply so far calls for: a judgement, something more to send, or, if unset, more of the reply. */
export type Step = (Partial<Judgement> & { send?: Buffer }) | undefined;

export interface Dialogue {
  opening?: Buffer;
  /** Gets all that the server has sent since heal last did. */
  read(reply: Buffer): Step;
  /** Speak inside TLS, and take any certificate. */
  secure?: boolean;
  /** Keeps the connection after the timeout, and is handed what comes of it. No process waits for that. */
  onOverdue?(later: Promise<Finding>): void;
}

export interface Endpoint {
  ip: string;
  port: number;
  timeoutMs: number;
}

/** One exchange on a new connection, bounded in time and in memory. Without a dialogue, a connection passes. */
export function converse({ ip, port, timeoutMs }: Endpoint, dialogue?: Dialogue): Promise<Finding> {
  return new Promise((resolve) => {
    let report = resolve;
    let stage: Finding["stage"] = "connect";
    let reply: Buffer = Buffer.alloc(0);
    const socket = dialogue?.secure
      ? tlsConnect({ host: ip, port, rejectUnauthorized: false, secureContext: secureContextOf({}) })
      : connect({ host: ip, port });
    const finish = (finding: Finding): void => {
      cancel();
      socket.destroy();
      report(finding);
    };
    const cancel = deadline(timeoutMs, () => {
      if (stage === "connect" || !dialogue?.onOverdue) return finish(overdue(stage, timeoutMs));
      resolve(overdue(stage, timeoutMs));
      // Keep-alive ends it once the container is gone.
      socket.setKeepAlive(true, timeoutMs).unref();
      dialogue.onOverdue(new Promise((later) => (report = later)));
    });
    const closed = (): void => {
      const what = reply.length > 0 ? "the expected answer" : "an answer";
      finish({ verdict: "fail", stage, detail: `closed the connection without ${what}` });
    };
    socket.on("error", (error: Error) => {
      if (stage === "connect") finish(notConnected(error));
      else if (!systemCode(error)?.includes("_ALERT_")) closed();
      else
        finish({
          verdict: "pass",
          stage,
          detail: "answered in TLS, and wants a client certificate",
          logged: true,
        });
    });
    socket.on("end", closed);
    socket.on("connect", () => {
      stage = "response";
      if (dialogue?.opening) socket.write(dialogue.opening);
      if (!dialogue) finish({ verdict: "pass", stage, detail: "took a connection" });
    });
    socket.on("data", (chunk: Buffer) => {
      reply = Buffer.concat([reply, chunk]).subarray(0, MOST_REPLY_BYTES);
      const { verdict, detail = "", send } = dialogue?.read(reply) ?? {};
      if (send) {
        socket.write(send);
        reply = Buffer.alloc(0);
      }
      if (verdict) finish({ verdict, stage, detail });
      else if (reply.length === MOST_REPLY_BYTES) {
        const detail = "sent the 64 KB that heal reads, without the expected answer";
        finish({ verdict: "unknown", stage, detail });
      }
    });
  });
}
