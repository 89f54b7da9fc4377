import type { ProtocolName, TcpCheck } from "../../model/check.ts";
import type { Container } from "../../model/container.ts";
import type { CheckTools, Finding } from "../check.ts";
import { atOwnAddress } from "../own-address.ts";
import { converse, type Dialogue } from "./converse.ts";
import { mysqlDialogue } from "./mysql.ts";
import { postgresDialogue } from "./postgres.ts";
import { redisDialogue } from "./redis.ts";

const DIALOGUES: Record<ProtocolName, () => Dialogue> = {
  postgres: postgresDialogue,
  mysql: mysqlDialogue,
  redis: redisDialogue,
};

export async function probeTcp(check: TcpCheck, container: Container, tools: CheckTools): Promise<Finding> {
  const { port, timeoutMs } = check;
  const finding = await atOwnAddress(container, port, tools, (ip) =>
    converse({ ip, port, timeoutMs, dialogue: dialogueOf(check) }),
  );
  return { ...finding, port, detail: `port ${port} of ${container.name} ${finding.detail}` };
}

function dialogueOf({ speaks, send, expect }: TcpCheck): Dialogue | undefined {
  if (speaks) return DIALOGUES[speaks]();
  if (send === undefined && expect === undefined) return undefined;
  const detail = expect === undefined ? "answered" : `answered with ${JSON.stringify(expect)}`;
  return {
    opening: send === undefined ? undefined : Buffer.from(send),
    read: (reply) => (reply.includes(expect ?? "") ? { verdict: "pass", detail } : undefined),
  };
}
