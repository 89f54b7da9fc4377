import type { ContainerSummary } from "../model/container.ts";
import { COMPOSE_DEPENDS_ON, COMPOSE_PROJECT, COMPOSE_SERVICE } from "../model/labels.ts";
import type { Policy, Selector, Service } from "../model/policy.ts";
import type { State } from "../model/state.ts";
import { optIn, withLabelChecks } from "./opt-in.ts";
import { projectService, projectServices } from "./projects.ts";
import { type Absent, type Hop, routeOf, withAbsentUpstreams } from "./proxies.ts";
import { membersOf, networkOwnerOf, realName, sharesNetworkOf } from "./selection.ts";

/** A service, placed among the others on this host. */
export interface Subject {
  service: Service;
  /** False for a container outside the policy that is looked at only because a service depends on it. */
  watched: boolean;
  /** Names of the subjects that it depends on directly. Never a cycle. */
  needs: string[];
  /** Those of them that Compose restarts it with. */
  restartsWith?: string[];
  /** The subject that its URLs go through first. */
  proxy?: string;
  /** What may stand between that one and the service, innermost first. */
  hops?: Hop[];
  /** Set for a proxy that still serves something: its upstreams that do not run. */
  absent?: Absent[];
  /** autoheal's variables cover it only until it exits by itself. */
  whileRunning?: boolean;
  /** Whether exit code 0 means that its work is done: "maybe" for one that nothing describes. */
  completes: "yes" | "no" | "maybe";
}

/** Labels never grant more than this, since an image can carry labels. */
const LABEL_GRANTS = ["start", "restart"];

interface Link {
  to: string;
  /** Compose's condition, where the link comes from its labels. */
  condition?: string;
  restart?: boolean;
}

/** The policy's services and projects, the labelled containers if it asks for them, and whatever those depend on. */
export function rosterOf(policy: Policy, listed: ContainerSummary[], state?: State): Subject[] {
  const services = new Map(policy.services.map((service) => [service.name, service]));
  const owners = new Map<string, string>();
  const enrol = (service: Service): void => {
    const members = membersOf(service.selector, listed);
    services.set(service.name, withLabelChecks(service, members));
    for (const { id } of members) if (!owners.has(id)) owners.set(id, service.name);
  };
  const adopt = (container: ContainerSummary, actions: string[], labelProblem?: string): string => {
    const name = realName(container);
    const free = services.has(name) ? `container/${name}` : name;
    if (!owners.has(container.id))
      enrol({ ...serviceFor(policy, free, { kind: "container", name }, actions), labelProblem });
    return owners.get(container.id) ?? free;
  };

  policy.services.forEach(enrol);
  const ofProjects = projectServices(policy, listed, state).filter(
    ({ name, selector }) =>
      !services.has(name) && !membersOf(selector, listed).some(({ id }) => owners.has(id)),
  );
  ofProjects.forEach(enrol);
  const whileRunning = new Set<string>();
  for (const container of policy.labelled ? listed : []) {
    const asked = owners.has(container.id) ? undefined : optIn(container, policy, state);
    const name = asked && adopt(container, asked.problem ? [] : LABEL_GRANTS, asked.problem);
    if (name && asked.whileRunning) whileRunning.add(name);
  }
  const watched = new Set(services.keys());

  const links = new Map<string, Link[]>();
  const entries = new Map<string, string | undefined>();
  const publishers = new Map(
    listed.flatMap((each) => each.hostPorts?.map((port) => [port, each] as const) ?? []),
  );
  // A Map's iterator also visits the services that `adopt` adds on the way.
  for (const service of services.values()) {
    const members = membersOf(service.selector, listed);
    const isDropped = ({ labels, name }: ContainerSummary, to: string): boolean =>
      [to, name, labels[COMPOSE_SERVICE]].some((each) =>
        service.independentOf?.some((named) => named === each),
      );
    const memory = state?.services.get(service.name)?.memory;
    const found = members
      .flatMap((member) => dependenciesOf(member, listed, memory?.dependsOn))
      .map(({ container, ...link }) => ({ container, to: adopt(container, []), ...link }))
      .filter(({ container, to }) => !isDropped(container, to));
    const publisher = publisherOf(service, members, publishers);
    // A proxy that is down publishes no port, and one outside the policy is then known only by its name.
    const remembered = publisher === undefined ? memory?.proxy : undefined;
    const isOutside = remembered && !services.has(remembered);
    const entry = isOutside ? membersOf({ kind: "container", name: remembered }, listed)[0] : publisher;
    entries.set(service.name, entry ? adopt(entry, []) : remembered);
    links.set(service.name, [
      ...service.dependsOn.filter((to) => services.has(to)).map((to) => ({ to })),
      ...found,
    ]);
  }

  const needs = withoutCycles(links);
  const conditions = new Map<string, Set<string | undefined>>();
  for (const { to, condition } of [...links.values()].flat()) {
    conditions.set(to, (conditions.get(to) ?? new Set()).add(condition));
  }
  const unnamed = new Set(ofProjects.map(({ name }) => name));
  const subjects = [...services.values()].map((service): Subject => {
    const isUnnamed = unnamed.has(service.name);
    const completes = completionOf(
      service,
      conditions.get(service.name) ?? (isUnnamed ? new Set() : undefined),
    );
    return {
      // A failed migration is run again only where the policy names it.
      service: isUnnamed && completes === "yes" ? { ...service, allow: [] } : service,
      watched: watched.has(service.name),
      ...(whileRunning.has(service.name) && { whileRunning: true }),
      needs: needs.get(service.name) ?? [],
      restartsWith: links.get(service.name)?.flatMap(({ to, restart }) => (restart ? [to] : [])),
      ...routeOf(service, entries.get(service.name), services, needs),
      completes,
    };
  });
  return state ? withAbsentUpstreams(subjects, listed, state) : subjects;
}

/** The watched services on this host: those that the policy names, those of its projects, and the labelled ones. */
export function watchedServices(policy: Policy, listed: ContainerSummary[], state?: State): Service[] {
  return rosterOf(policy, listed, state).flatMap(({ service, watched }) => (watched ? [service] : []));
}

/** The service that a name stands for, without a look at the engine. */
export function serviceNamed(policy: Policy, name: string): Service | undefined {
  return (
    policy.services.find((each) => each.name === name) ??
    projectService(policy, name) ??
    (policy.labelled ? serviceFor(policy, name, { kind: "container", name }, LABEL_GRANTS) : undefined)
  );
}

function serviceFor(policy: Policy, name: string, selector: Selector, actions: string[]): Service {
  const allow = actions.map((action) => ({ action }));
  return {
    ...policy.defaults,
    name,
    selector,
    allow,
    oneShot: false,
    dependsOn: [],
    remedies: new Map(),
    http: [],
    direct: [],
    pages: [],
    signals: [],
  };
}

export function dependenciesOf(
  container: ContainerSummary,
  listed: ContainerSummary[],
  remembered = "",
): { container: ContainerSummary; condition: string; restart?: boolean }[] {
  const project = container.labels[COMPOSE_PROJECT] ?? "";
  const declared = (container.labels[COMPOSE_DEPENDS_ON] || remembered).split(",").filter(Boolean);
  const owner = networkOwnerOf(container, listed);
  return [
    ...declared.flatMap((entry) => {
      const [service = "", condition = "service_started", restart] = entry.split(":");
      return membersOf({ kind: "compose", project, service }, listed).map((each) => ({
        container: each,
        condition,
        restart: restart === "true",
      }));
    }),
    ...(owner ? [{ container: owner, condition: "network" }] : []),
  ];
}

/** The other container that publishes the port of a service's URL. False where the port is its own, or its network's. */
function publisherOf(
  { http, pages }: Service,
  members: ContainerSummary[],
  publishers: Map<number, ContainerSummary>,
): ContainerSummary | false | undefined {
  for (const { url, address } of [...http, ...pages]) {
    const { port, protocol } = URL.canParse(url) ? new URL(url) : { port: "0", protocol: "" };
    const hostPort = address?.port ?? Number(port || (protocol === "https:" ? 443 : 80));
    // Another container may publish the same port at another address.
    if (members.some(({ hostPorts }) => hostPorts?.includes(hostPort))) return false;
    const publisher = publishers.get(hostPort);
    if (publisher) return !members.some((each) => sharesNetworkOf(each, publisher)) && publisher;
  }
  return undefined;
}

function completionOf(
  service: Service,
  conditions: Set<string | undefined> | undefined,
): Subject["completes"] {
  if (service.oneShot || conditions?.has("service_completed_successfully")) return "yes";
  if (!conditions || conditions.has("service_healthy") || conditions.has("network")) return "no";
  return service.http.length + service.direct.length === 0 ? "maybe" : "no";
}

/** The policy has no cycle, but labels can close one. The link that would close it is dropped. */
function withoutCycles(links: Map<string, Link[]>): Map<string, string[]> {
  const needs = new Map<string, string[]>();
  const onPath = new Set<string>();
  const visit = (name: string): void => {
    if (needs.has(name)) return;
    onPath.add(name);
    const kept = [...new Set(links.get(name)?.map(({ to }) => to))].filter((to) => !onPath.has(to));
    needs.set(name, kept);
    kept.forEach(visit);
    onPath.delete(name);
  };
  for (const name of links.keys()) visit(name);
  return needs;
}

/** Everything that `name` depends on, directly or not, root causes first. */
export function ancestorsOf(name: string, roster: Map<string, Subject>): string[] {
  const found = new Set<string>();
  const visit = (each: string): void => {
    for (const need of roster.get(each)?.needs ?? []) {
      if (found.has(need)) continue;
      visit(need);
      found.add(need);
    }
  };
  visit(name);
  return [...found];
}
