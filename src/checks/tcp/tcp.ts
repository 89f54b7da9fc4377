import type { ProtocolName, TcpCheck } from "../../model/check.ts";
import type { Container } from "../../model/container.ts";
import { MINUTE } from "../../model/time.ts";
import type { CheckOptions, CheckTools, Finding } from "../check.ts";
import { atOwnAddress } from "../own-address.ts";
import { converse, type Dialogue } from "./converse.ts";
import { mysql } from "./mysql.ts";
import { postgres } from "./postgres.ts";
import type { Protocol } from "./protocol.ts";
import { redis } from "./redis.ts";

const PROTOCOLS: Record<ProtocolName, Protocol> = { postgres, mysql, redis };
/** A start that has logged nothing for this long is taken to hang. */
const LONGEST_SILENCE_MS = 10 * MINUTE;

export async function probeTcp(
  check: TcpCheck,
  container: Container,
  tools: CheckTools,
  options: CheckOptions,
): Promise<Finding> {
  const { port, timeoutMs, speaks } = check;
  const protocol = speaks && PROTOCOLS[speaks];
  const routine = options.routine === true && container.health?.probes.at(-1)?.passed !== false;
  const finding = await atOwnAddress(container, port, tools, (ip) => {
    if (!protocol) return converse({ ip, port, timeoutMs }, dialogueOf(check));
    const key = `${container.run} ${ip} ${port}`;
    return protocol.probe({ ip, port, timeoutMs, key, routine, nowMs: tools.clock.nowMs() });
  });
  const isUnanswered = finding.verdict === "fail" || (finding.verdict === "unknown" && finding.refused);
  if (isUnanswered && protocol?.startup && (await isStartingUp(protocol.startup, container, tools))) {
    const detail = `port ${port} of ${container.name} does not answer yet: its log shows that it is starting up`;
    return { verdict: "starting", stage: finding.stage, port, detail };
  }
  return { ...finding, port, detail: `port ${port} of ${container.name} ${finding.detail}` };
}

function dialogueOf({ send, expect }: TcpCheck): Dialogue | undefined {
  if (send === undefined && expect === undefined) return undefined;
  const detail = expect === undefined ? "answered" : `answered with ${JSON.stringify(expect)}`;
  return {
    opening: send === undefined ? undefined : Buffer.from(send),
    read: (reply) => (reply.includes(expect ?? "") ? { verdict: "pass", detail } : undefined),
  };
}

async function isStartingUp(
  { begins, ends }: NonNullable<Protocol["startup"]>,
  container: Container,
  { inventory, clock }: CheckTools,
): Promise<boolean> {
  const lines = (await inventory.logLines(container, container.startedAtMs ?? 0)) ?? [];
  const last = (words: RegExp): number => lines.findLastIndex(({ text }) => words.test(text));
  return last(begins) > last(ends) && clock.nowMs() - (lines.at(-1)?.atMs ?? 0) < LONGEST_SILENCE_MS;
}
