import { numberIn } from "../model/number-text.ts";
import type { Scrub } from "../model/secrets.ts";
import type { Reading, Source } from "../model/signal.ts";
import { fetchAndJudge, judgeReply } from "./http.ts";

export async function readValue(source: Extract<Source, { url: string }>, scrub: Scrub): Promise<Reading> {
  let value: number | undefined;
  const { verdict, detail } = await fetchAndJudge(source, scrub, (reply) => {
    const status = judgeReply(source, reply);
    if (status.verdict !== "pass") return status;
    // A sum over part of the samples would be a wrong number.
    const reading = reply.cut ? { problem: "the answer is longer than 2 MB" } : numberIn(reply.body, source);
    if ("problem" in reading)
      return { verdict: "unknown", detail: `${status.detail}, but ${reading.problem}` };
    value = reading.value;
    return status;
  });
  return verdict === "pass" && value !== undefined ? { value } : { problem: detail };
}
