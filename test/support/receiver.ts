import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { type Listening, listen } from "./server.ts";

export interface Received {
  event: string;
  incident: string;
  host: string;
  service: string | null;
  text: string;
}

/** The other end of a webhook. */
export class Receiver {
  readonly messages: Received[] = [];
  /** `down` drops each connection, `hanging` never answers. Neither keeps the message. */
  state: "up" | "down" | "hanging" = "up";
  /** How many hanging requests the sender has given up on. */
  abandoned = 0;
  url = "";
  private server?: Listening;

  async open(): Promise<this> {
    this.server = await listen(createServer((request, response) => this.receive(request, response)));
    this.url = `http://127.0.0.1:${this.server.port}/hook`;
    return this;
  }

  /** In order of arrival, each as "escalated web", or as "escalated" alone when it is about the host. */
  events(): string[] {
    return this.messages.map(({ event, service }) => (service === null ? event : `${event} ${service}`));
  }

  close(): void {
    this.server?.close();
  }

  private async receive(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (this.state === "down") response.destroy();
    if (this.state === "hanging") response.on("close", () => this.abandoned++);
    if (this.state !== "up") return;
    const body = await text(request).catch(() => undefined);
    if (body) this.messages.push(JSON.parse(body));
    response.writeHead(204).end();
  }
}
