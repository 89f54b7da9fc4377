import { Agent, request } from "undici";
import type { SecondOpinion } from "../model/job.ts";
import { basicAuthorization } from "../model/secrets.ts";

const MOST_REPLY_BYTES = 64 * 1024;

interface Prompt {
  instruction: string;
  question: string;
  answerTokens: number;
}

/** One question to an OpenAI-compatible endpoint, with no tools. */
export async function chat(
  { url, model, apiKey }: SecondOpinion,
  { instruction, question, answerTokens }: Prompt,
  signal: AbortSignal,
): Promise<string> {
  const target = new URL(url);
  target.pathname = target.pathname.replace(/(?:\/chat\/completions)?\/?$/, "/chat/completions");
  const login = apiKey
    ? { authorization: `Bearer ${apiKey}` }
    : basicAuthorization(target.username, target.password);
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
    const { statusCode, body } = await request(target, {
      method: "POST",
      dispatcher,
      headers: { "content-type": "application/json", "user-agent": "heal", ...login },
      body: JSON.stringify({ model, messages, max_tokens: answerTokens, stream: false }),
    });
    const text = await body.text();
    if (statusCode !== 200) throw new Error(`the endpoint gave ${statusCode}`);
    return answerIn(text);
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
