import { rosterOf, type Subject } from "../../incident/roster.ts";
import { containersOf } from "../../incident/selection.ts";
import type { Container, Snapshot } from "../../model/container.ts";
import { HealError } from "../../model/error.ts";
import type { Policy, Service } from "../../model/policy.ts";
import { advice, type Finding, fine } from "./finding.ts";
import type { EngineView } from "./setup.ts";

export async function checkHangs(open: () => EngineView, policy: Policy): Promise<Finding[]> {
  try {
    return hangFindings(policy, await open().reader.snapshot((listed) => listed));
  } catch (error) {
    // The examination of the engine reports one that does not answer.
    if (error instanceof HealError) return [];
    throw error;
  }
}

export function hangFindings(policy: Policy, snapshot: Snapshot): Finding[] {
  const subjects = rosterOf(policy, snapshot.listed);
  const running = ({ service }: Subject): Container[] =>
    containersOf(service.selector, snapshot).filter(({ status }) => status === "running");
  const services = subjects.filter(
    (each) => each.watched && each.completes !== "yes" && running(each).length > 0,
  );
  const findings = services.flatMap((subject) => {
    const { service } = subject;
    const containers = running(subject);
    const isSeen =
      containers.every(({ health }) => health) ||
      needsAnAnswer(service) ||
      subjects.some((other) => goesThrough(other.service, service, containers));
    if (isSeen) return [];
    const listens =
      containers.some(({ exposedPorts }) => exposedPorts.length > 0) ||
      service.direct.some(({ kind }) => kind === "tcp");
    return advice(
      `Nothing would notice if ${service.name} hung: it has no healthcheck, and no check that needs its answer.`,
      listens
        ? "Give it an `http` check, or a `tcp` check with `speaks` or `expect`. `heal init` prints one where it can."
        : "Give it a healthcheck or an `http` check. For a worker, have it touch a file as it works, and test that with `exec`.",
    );
  });
  if (findings.length > 0 || services.length === 0) return findings;
  return [fine("Each running service has a check that a hang would fail.")];
}

/** The kernel takes connections for a frozen process, and a frozen process writes no log. */
function needsAnAnswer({ http, direct, signals }: Service): boolean {
  const asks = direct.some((check) =>
    check.kind === "tcp" ? (check.speaks ?? check.send ?? check.expect) !== undefined : check.kind !== "logs",
  );
  return asks || http.length > 0 || signals.length > 0;
}

function goesThrough({ behind, http }: Service, proxy: Service, containers: Container[]): boolean {
  if (behind !== undefined) return behind === proxy.name && http.length > 0;
  const published = containers.flatMap(({ ports }) => ports.map(({ hostPort }) => hostPort));
  return http.some(({ url, address }) => {
    const { port, protocol } = new URL(url);
    return published.includes(address?.port ?? (Number(port) || (protocol === "https:" ? 443 : 80)));
  });
}
