import type { ProtocolName, TcpCheck } from "../../model/check.ts";
import type { Container } from "../../model/container.ts";
import { formatSpan, isWithin, MINUTE } from "../../model/time.ts";
import type { CheckOptions, CheckTools, Finding } from "../check.ts";
import { ProbeMemory } from "../memory.ts";
import { atOwnAddress } from "../own-address.ts";
import { converse, type Dialogue } from "./converse.ts";
import { mysql } from "./mysql.ts";
import { postgres } from "./postgres.ts";
import type { Protocol, Server } from "./protocol.ts";
import { redis } from "./redis.ts";

export const PROTOCOLS: Record<ProtocolName, Protocol> = { postgres, mysql, redis };
/** A start that has logged nothing for this long is taken to hang. */
const LONGEST_SILENCE_MS = 10 * MINUTE;
const LOGGED_PROBE_PERIOD_MS = MINUTE;

const loggedPasses = new ProbeMemory<{ atMs: number; finding: Finding } | undefined>();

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
    return askStore(protocol, { ip, port, timeoutMs, key, routine, nowMs: tools.clock.nowMs() });
  });
  const isUnanswered = finding.verdict === "fail" || (finding.verdict === "unknown" && finding.refused);
  if (isUnanswered && protocol?.startup && (await isStartingUp(protocol.startup, container, tools))) {
    const detail = `port ${port} of ${container.name} does not answer yet: its log shows that it is starting up`;
    return { verdict: "starting", stage: finding.stage, port, detail };
  }
  return { ...finding, port, detail: `port ${port} of ${container.name} ${finding.detail}` };
}

/** A routine look repeats a probe that the server logs only once a minute, and says how old its answer is. */
async function askStore(protocol: Protocol, server: Server): Promise<Finding> {
  const { key, nowMs } = server;
  const last = loggedPasses.get(key);
  if (last && server.routine && isWithin(LOGGED_PROBE_PERIOD_MS, last.atMs, nowMs))
    return { ...last.finding, detail: `${last.finding.detail} (${formatSpan(nowMs - last.atMs)} ago)` };
  const finding = await protocol.probe(server);
  loggedPasses.set(key, finding.logged && finding.verdict === "pass" ? { atMs: nowMs, finding } : undefined);
  return finding;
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
