import { ownershipRefusal } from "../../incident/allowlist.ts";
import { dependenciesOf } from "../../incident/roster.ts";
import { describeSelector, isOneOff, isUp, realName } from "../../incident/selection.ts";
import type { Container, Snapshot } from "../../model/container.ts";
import { COMPOSE_PROJECT, COMPOSE_SERVICE } from "../../model/labels.ts";
import type { Selector } from "../../model/policy.ts";

/** A service as `heal init` proposes it. */
export interface Draft {
  name: string;
  selector: Selector;
  replicas: number;
  /** What Compose's labels say. heal reads those at every pass, so they need no entry. */
  dependsOn: string[];
  hasHealthcheck: boolean;
  /** Published ports that may speak HTTP, and that keep their number across a restart. */
  urls: string[];
}

// SSH, mail, DNS, databases and brokers. Some take a stray HTTP request for an attack.
const NOT_HTTP = [
  21, 22, 25, 53, 465, 587, 993, 1433, 1521, 1883, 3306, 4222, 5432, 5672, 6379, 9042, 9092, 11211, 27017,
];

export function draftServices({ inspected, listed }: Snapshot, ownIds: string[]): Draft[] {
  const groups = new Map<string, Container[]>();
  for (const container of inspected.values()) {
    if (!isUp(container) || isOneOff(container) || ownershipRefusal(container, ownIds)) continue;
    const key = describeSelector(selectorOf(container));
    groups.set(key, [...(groups.get(key) ?? []), container]);
  }
  const shortNames = [...groups.values()].flatMap(([first]) => (first ? [shortName(first)] : []));
  const nameOf = (container: Container): string => {
    const name = shortName(container);
    const project = container.labels[COMPOSE_PROJECT];
    return project && shortNames.filter((each) => each === name).length > 1 ? `${project}/${name}` : name;
  };
  return [...groups.values()]
    .flatMap(([first, ...others]) => {
      if (!first) return [];
      const needed = dependenciesOf(first, listed).flatMap(
        ({ container }) => inspected.get(container.id) ?? [],
      );
      return {
        name: nameOf(first),
        selector: selectorOf(first),
        replicas: others.length + 1,
        dependsOn: [...new Set(needed.map(nameOf))],
        hasHealthcheck: first.health !== undefined,
        urls: urlsOf(first),
      };
    })
    .sort((a, b) => a.name.localeCompare(b.name));
}

function shortName(container: Container): string {
  return container.labels[COMPOSE_SERVICE] ?? realName(container);
}

function selectorOf(container: Container): Selector {
  const { [COMPOSE_PROJECT]: project, [COMPOSE_SERVICE]: service } = container.labels;
  return project && service
    ? { kind: "compose", project, service }
    : { kind: "container", name: realName(container) };
}

function urlsOf({ ports }: Container): string[] {
  return ports
    .filter(({ protocol, hostIp, fixed }) => protocol === "tcp" && fixed && !hostIp.includes(":"))
    .filter(({ containerPort }) => !NOT_HTTP.includes(containerPort))
    .map(
      ({ hostIp, hostPort }) =>
        `http://${hostIp === "0.0.0.0" || !hostIp ? "127.0.0.1" : hostIp}:${hostPort}/`,
    );
}
