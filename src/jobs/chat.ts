import { postToModel } from "../checks/model-endpoint.ts";
import { dispatcherFor } from "../checks/proxy.ts";
import type { SecondOpinion } from "../model/job.ts";

const MOST_REPLY_BYTES = 64 * 1024;

interface Prompt {
  instruction: string;
  question: string;
  /** The most tokens that the answer may take, under the name that the endpoint knows. */
  limit: { max_tokens: number } | { max_completion_tokens: number };
}

/** One question to an OpenAI-compatible endpoint, with no tools. */
export async function chat(
  endpoint: SecondOpinion,
  { instruction, question, limit }: Prompt,
  signal: AbortSignal,
): Promise<string> {
  const messages = [
    { role: "system", content: instruction },
    { role: "user", content: question },
  ];
  signal.throwIfAborted();
  const dispatcher = dispatcherFor(endpoint.url, { maxResponseSize: MOST_REPLY_BYTES });
  const close = (): void => void dispatcher.destroy().catch(() => undefined);
  // undici heeds a signal only once it is connected.
  signal.addEventListener("abort", close);
  try {
    const fields = { messages, ...limit, stream: false };
    return answerIn(await postToModel(dispatcher, endpoint, "/chat/completions", fields));
  } finally {
    close();
  }
}

function answerIn(text: string): string {
  let choice: { message?: { content?: unknown }; finish_reason?: unknown } | undefined;
  try {
    choice = JSON.parse(text).choices[0];
  } catch {
    // The parser's own message would quote the reply.
  }
  const answer = choice?.message?.content;
  if (typeof answer === "string" && answer.trim()) return answer;
  if (choice?.finish_reason === "length") throw new Error("the model used up its tokens before it answered");
  throw new Error("the endpoint's reply is no chat completion");
}
