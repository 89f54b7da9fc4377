import { ownershipRefusal } from "../../incident/allowlist.ts";
import { optsOut } from "../../incident/opt-in.ts";
import { dependenciesOf } from "../../incident/roster.ts";
import { describeSelector, isOneOff, isUp, realName, selects } from "../../incident/selection.ts";
import type { Container, ContainerSummary, Snapshot } from "../../model/container.ts";
import { COMPOSE_PROJECT, COMPOSE_SERVICE } from "../../model/labels.ts";
import type { Selector } from "../../model/policy.ts";
import { lastingLabel, withoutVersion } from "./versions.ts";

/** The containers that make one service of the policy. */
export interface Group {
  name: string;
  selector: Selector;
  /** The newest, which speaks for all. */
  container: Container;
  containers: Container[];
  /** Its container's name has a version in it, and so will change. */
  versioned: boolean;
  /** The groups that Compose's labels say it depends on. */
  dependsOn: string[];
  /** Another service waits for it to end. */
  awaited: boolean;
}

/** Groups what runs, and the ended jobs that something running has waited for. */
export function groupsOf(
  { inspected, listed }: Pick<Snapshot, "inspected" | "listed">,
  ownIds: string[],
): Group[] {
  const links = new Map(listed.filter(isUp).map((each) => [each.id, dependenciesOf(each, listed)]));
  const awaited = new Set(
    [...links.values()]
      .flat()
      .filter(({ condition }) => condition === "service_completed_successfully")
      .map(({ container }) => container.id),
  );
  const wanted = [...inspected.values()]
    .filter((each) => isUp(each) || awaited.has(each.id))
    .filter((each) => !isOneOff(each) && !ownershipRefusal(each, ownIds))
    .filter((each) => !optsOut(each))
    .sort((a, b) => b.createdAtMs - a.createdAtMs);

  const groups = new Map<string, Group>();
  for (const container of wanted) {
    const identity = identityOf(container, listed);
    const key = describeSelector(identity.selector);
    const group = groups.get(key) ?? {
      ...identity,
      container,
      containers: [],
      dependsOn: [],
      awaited: false,
    };
    group.containers.push(container);
    group.awaited ||= awaited.has(container.id);
    groups.set(key, group);
  }
  const named = withUniqueNames([...groups.values()]);
  const names = new Map(named.flatMap(({ name, containers }) => containers.map(({ id }) => [id, name])));
  return named
    .map((group) => {
      const needed = links.get(group.container.id)?.flatMap(({ container }) => names.get(container.id) ?? []);
      return { ...group, dependsOn: [...new Set(needed)] };
    })
    .sort((a, b) => a.name.localeCompare(b.name));
}

function identityOf(
  container: Container,
  listed: ContainerSummary[],
): Pick<Group, "name" | "selector" | "versioned"> {
  const { [COMPOSE_PROJECT]: project = "", [COMPOSE_SERVICE]: service = "" } = container.labels;
  const selector: Selector = { kind: "compose", project, service };
  if (selects(selector, container)) return { name: service, selector, versioned: false };
  const name = realName(container);
  const stem = withoutVersion(name);
  const label = stem === name ? undefined : lastingLabel(container, listed);
  return label
    ? { name: stem, selector: label, versioned: true }
    : { name, selector: { kind: "container", name }, versioned: stem !== name };
}

function withUniqueNames(groups: Group[]): Group[] {
  const taken = new Set<string>();
  return groups.map((group) => {
    const { selector } = group;
    const isShared = groups.some((other) => other !== group && other.name === group.name);
    const full = isShared && selector.kind === "compose" ? `${selector.project}/${group.name}` : group.name;
    const wanted = full.replace(/[^\w./-]/g, "_");
    let name = wanted;
    for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
    taken.add(name);
    return { ...group, name };
  });
}
