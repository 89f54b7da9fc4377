import { createServer, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../../support/server.ts";

export interface EmbeddingsCall {
  path?: string;
  authorization?: string;
  model: string;
  input: string[];
}

export interface EmbeddingsServer {
  url: string;
  calls: EmbeddingsCall[];
  vectorOf(text: string): number[];
  /** Takes the place of the sound reply to every call after the first `after`. */
  fault?: { after: number; reply(response: ServerResponse): void };
  close(): void;
}

/** A stand-in for an OpenAI-compatible endpoint. It answers out of order, as the API may. */
export async function embeddingsServer(vectorOf: (text: string) => number[]): Promise<EmbeddingsServer> {
  const { port, close } = await listen(
    createServer(async (request, response) => {
      const body = (await json(request)) as EmbeddingsCall;
      const count = server.calls.push({
        ...body,
        path: request.url,
        authorization: request.headers.authorization,
      });
      if (server.fault && count > server.fault.after) return server.fault.reply(response);
      const data = body.input.map((text, index) => ({ index, embedding: server.vectorOf(text) }));
      response.end(JSON.stringify({ data: data.reverse() }));
    }),
  );
  const server: EmbeddingsServer = { url: `http://127.0.0.1:${port}/v1`, calls: [], vectorOf, close };
  return server;
}
