import type { Container } from "../model/container.ts";
import { SECOND } from "../model/time.ts";
import type { CheckTools, Finding } from "./check.ts";
import { listenersOf } from "./listening.ts";
import { converse } from "./tcp/converse.ts";

/** The discard port, on which hardly anything listens. */
const CLOSED_PORT = 9;
const REFUSAL_WAIT_MS = SECOND;

/** Probes a port at a container's own address. It fails only where the container is at fault, not the way to it. */
export async function atOwnAddress(
  container: Container,
  port: number,
  { inventory }: Pick<CheckTools, "inventory">,
  probe: (ip: string) => Promise<Finding>,
): Promise<Finding> {
  const unreachable = (why: string): Finding => ({
    verdict: "unknown",
    stage: "connect",
    detail: `cannot be reached: ${why}`,
  });
  const reach = await inventory.reach(container);
  if ("problem" in reach) return unreachable(reach.problem);

  // A server may listen on only one of its container's addresses.
  const misses: Finding[] = [];
  for (const ip of reach.ips) {
    const finding = await probe(ip);
    if (finding.stage !== "connect" || finding.verdict === "pass") return finding;
    const isDropped = finding.verdict === "fail" && !finding.refused && !(await answersAtAll(ip));
    misses.push(isDropped ? unreachable(`nothing at ${ip} answers, as behind a firewall`) : finding);
  }
  const miss = misses.find(({ verdict }) => verdict === "fail") ?? misses[0] ?? unreachable("no address");
  if (!miss.refused || container.ports.some(({ containerPort }) => containerPort === port)) return miss;
  const elsewhere = listenersOf(container)?.find(
    (each) => each.port === port && !each.everywhere && !reach.ips.includes(each.ip),
  );
  return elsewhere ? { ...miss, ...unreachable(`it listens only on ${elsewhere.ip}`) } : miss;
}

/** A server whose backlog is full drops connections as a firewall does, but its other ports still refuse them. */
async function answersAtAll(ip: string): Promise<boolean> {
  const { verdict, refused } = await converse({ ip, port: CLOSED_PORT, timeoutMs: REFUSAL_WAIT_MS });
  return verdict === "pass" || refused === true;
}
