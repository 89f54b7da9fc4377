import { connect } from "node:net";
import type { Finding, Judgement } from "../check.ts";
import { deadline, notConnected, overdue } from "../connection-errors.ts";

export const MOST_REPLY_BYTES = 64 * 1024;

/** What the reply so far calls for: a judgement, something more to send, or, if unset, more of the reply. */
export type Step = (Partial<Judgement> & { send?: Buffer }) | undefined;

export interface Dialogue {
  opening?: Buffer;
  /** Gets all that the server has sent since heal last did. */
  read(reply: Buffer): Step;
}

interface Conversation {
  ip: string;
  port: number;
  timeoutMs: number;
  /** Without one, a connection passes. */
  dialogue?: Dialogue;
}

/** One exchange on a new connection, bounded in time and in memory. */
export function converse({ ip, port, timeoutMs, dialogue }: Conversation): Promise<Finding> {
  return new Promise((resolve) => {
    let stage: Finding["stage"] = "connect";
    let reply: Buffer = Buffer.alloc(0);
    const socket = connect({ host: ip, port });
    const cancel = deadline(timeoutMs, () => finish(overdue(stage, timeoutMs)));
    const finish = (finding: Finding): void => {
      cancel();
      socket.destroy();
      resolve(finding);
    };
    const closed = (): void => {
      const what = reply.length > 0 ? "the expected answer" : "an answer";
      finish({ verdict: "fail", stage, detail: `closed the connection without ${what}` });
    };
    socket.on("error", (error) => (stage === "connect" ? finish(notConnected(error)) : closed()));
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
      else if (reply.length === MOST_REPLY_BYTES)
        finish({
          verdict: "unknown",
          stage,
          detail: "sent the 64 KB that heal reads, without the expected answer",
        });
    });
  });
}
