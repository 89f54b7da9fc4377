import { postToModel } from "../../checks/model-endpoint.ts";
import { dispatcherFor } from "../../checks/proxy.ts";
import type { Embeddings } from "../../model/recall.ts";
import { formatSpan } from "../../model/time.ts";
import { quantized } from "./vectors.ts";

const MOST_REPLY_BYTES = 16 * 1024 * 1024;

/** Gives one vector for each text, all of one length. */
export type Embed = (texts: string[]) => Promise<Int8Array[]>;

/** Lends `work` an OpenAI-compatible endpoint, until the deadline. */
export async function withEmbedder<T>(endpoint: Embeddings, work: (embed: Embed) => Promise<T>): Promise<T> {
  const agent = dispatcherFor(endpoint.url, { maxResponseSize: MOST_REPLY_BYTES });
  let overdue = false;
  // undici heeds a signal only once it is connected.
  const close = (): void => void agent.destroy().catch(() => undefined);
  const timer = setTimeout(() => {
    overdue = true;
    close();
  }, endpoint.timeoutMs);
  let dimensions: number | undefined;
  try {
    return await work(async (texts) => {
      const vectors = vectorsIn(
        await postToModel(agent, endpoint, "/embeddings", { input: texts }),
        texts.length,
      );
      dimensions ??= vectors[0]?.length;
      if (vectors.some(({ length }) => length !== dimensions))
        throw new Error("the endpoint's vectors differ in length");
      return vectors.map(quantized);
    });
  } catch (error) {
    throw overdue ? new Error(`the endpoint did not finish within ${formatSpan(endpoint.timeoutMs)}`) : error;
  } finally {
    clearTimeout(timer);
    close();
  }
}

function vectorsIn(reply: string, count: number): number[][] {
  let vectors: unknown[] = [];
  try {
    const data: { index?: number; embedding: unknown }[] = JSON.parse(reply).data;
    vectors = data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding);
  } catch {
    // The parser's own message would quote the reply.
  }
  if (vectors.length === count && vectors.every(isVector)) return vectors;
  throw new Error("the endpoint's reply does not hold one vector for each text");
}

function isVector(value: unknown): value is number[] {
  return Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);
}
