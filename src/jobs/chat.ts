import { Agent } from "undici";
import { postToModel } from "../checks/model-endpoint.ts";
import type { SecondOpinion } from "../model/job.ts";

const MOST_REPLY_BYTES = 64 * 1024;

interface Prompt {
  instruction: string;
  question: string;
  answerTokens: number;
}

/** One question to an OpenAI-compatible endpoint, with no tools. */
export async function chat(
  endpoint: SecondOpinion,
  { instruction, question, answerTokens }: Prompt,
  signal: AbortSignal,
): Promise<string> {
  const messages = [
    { role: "system", content: instruction },
    { role: "user", content: question },
  ];
  signal.throwIfAborted();
  const dispatcher = new Agent({ maxResponseSize: MOST_REPLY_BYTES });
  const close = (): void => void dispatcher.destroy().catch(() => undefined);
  // undici heeds a signal only once it is connected.
  signal.addEventListener("abort", close);
  try {
    const fields = { messages, max_tokens: answerTokens, stream: false };
    return answerIn(await postToModel(dispatcher, endpoint, "/chat/completions", fields));
  } finally {
    close();
  }
}

function answerIn(text: string): string {
  let answer: unknown;
  try {
    answer = JSON.parse(text).choices[0].message.content;
  } catch {
    // The parser's own message would quote the reply.
  }
  if (typeof answer === "string" && answer.trim()) return answer;
  throw new Error("the endpoint's reply is no chat completion");
}
