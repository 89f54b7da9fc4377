import { numberIn } from "../model/number-text.ts";
import type { Scrub } from "../model/secrets.ts";
import type { Reading, Source } from "../model/signal.ts";
import { readBody } from "./http/body.ts";
import { judgeReply } from "./http/follow.ts";
import { probeHttp } from "./http/url.ts";

export async function readValue(source: Extract<Source, { url: string }>, scrub: Scrub): Promise<Reading> {
  let value: number | undefined;
  const { verdict, detail } = await probeHttp(
    { ...source, redirects: true },
    scrub,
    undefined,
    async (response) => {
      const status = await judgeReply(source, response);
      if (status.verdict !== "pass") return status;
      const { text, unread } = await readBody(response);
      // A sum over part of the samples would be a wrong number.
      const reading = unread ? { problem: `the answer is ${unread}` } : numberIn(text, source);
      if ("problem" in reading)
        return { verdict: "unknown", detail: `${status.detail}, but ${reading.problem}` };
      value = reading.value;
      return status;
    },
  );
  return verdict === "pass" && value !== undefined ? { value } : { problem: detail };
}
