import type { Container, ContainerSummary } from "../model/container.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import type { Selector, Service } from "../model/policy.ts";
import { recordOf, type State } from "../model/state.ts";
import { SECOND } from "../model/time.ts";
import { membersOf } from "./selection.ts";

/** A proxy that runs again has found its upstream within this time, or will not. */
export const RECONNECT_MS = 3 * SECOND;

/** A service that may stand between another one and its outermost proxy. */
export interface Hop {
  name: string;
  selector: Selector;
  /** `behind` names it. Otherwise only the dependencies suggest it. */
  named: boolean;
}

export interface HopLook extends Hop {
  running: Container[];
  /** The URL's request at its own address. */
  answers: ProbeResult[];
}

export interface Absent {
  name: string;
  passedAtMs: number;
  /** A person has been told, so nothing is about to bring it back. */
  stays: boolean;
}

interface Placed {
  service: Service;
  watched: boolean;
  needs: string[];
  completes: string;
  proxy?: string;
  hops?: Hop[];
}

/** nginx does not start while the name of any upstream is unknown, which it is while that container is down. */
export function withAbsentUpstreams<S extends Placed>(
  subjects: S[],
  listed: ContainerSummary[],
  state: State,
): (S & { absent?: Absent[] })[] {
  const behind = new Map<string, S[]>();
  for (const subject of subjects) {
    const [nearest] = proxiesOf(subject);
    if (nearest) behind.set(nearest, [...(behind.get(nearest) ?? []), subject]);
  }
  const isRunning = ({ service }: S): boolean =>
    membersOf(service.selector, listed).some(({ status }) => status === "running" || status === "paused");
  return subjects.map((proxy) => {
    const served = behind.get(proxy.service.name) ?? [];
    if (
      !served.some((each) => isRunning(each) && recordOf(state, each.service.name).last?.state === "healthy")
    )
      return proxy;
    const upstreams = new Set([
      ...served,
      ...subjects.filter(({ service }) => proxy.needs.includes(service.name)),
    ]);
    const absent = [...upstreams]
      .filter((each) => each.watched && each.completes === "no" && !isRunning(each))
      .map(({ service: { name } }) => {
        const { memory, incident, last, toldStop } = recordOf(state, name);
        return {
          name,
          passedAtMs: memory.passedAtMs ?? 0,
          stays: !!incident?.told || (!!toldStop && last?.state === "held"),
        };
      });
    return { ...proxy, absent };
  });
}

/** The proxies in front of a service. `entry` is the one that publishes the port of its URL. */
export function routeOf(
  service: Service,
  entry: string | undefined,
  services: Map<string, Service>,
  needs: Map<string, string[]>,
): { proxy?: string; hops?: Hop[] } {
  const known = (name: string | undefined): Service | undefined =>
    name === undefined || name === service.name ? undefined : services.get(name);
  const dependsOn = (name: string, on: string): boolean => needs.get(name)?.includes(on) ?? false;
  const named: Service[] = [];
  for (let next = known(service.behind); next && !named.includes(next); next = known(next.behind))
    named.push(next);

  const [last, publisher] = [named.at(-1), known(entry)];
  const isFurtherOut =
    publisher && !named.includes(publisher) && (!last || dependsOn(publisher.name, last.name));
  const route = isFurtherOut ? [...named, publisher] : named;
  const [nearest] = route;
  if (!nearest) return {};
  const inferred = dependsOn(nearest.name, service.name)
    ? []
    : (needs.get(nearest.name) ?? []).flatMap((name) => (dependsOn(name, service.name) && known(name)) || []);
  return {
    proxy: route.at(-1)?.name,
    hops: [...inferred, ...route.slice(0, -1)].map((each) => ({
      name: each.name,
      selector: each.selector,
      named: named.includes(each),
    })),
  };
}

/** Every service that its URLs may go through. */
export function proxiesOf({ proxy, hops = [] }: { proxy?: string; hops?: Hop[] }): string[] {
  return proxy ? [...hops.map(({ name }) => name), proxy] : [];
}

/** The innermost proxy at which the request fails. Unset: the fault lies with the outermost. */
export function brokenHop(hops: HopLook[], nowMs: number): string | undefined {
  const passes = ({ answers }: HopLook): boolean => answers.some(({ verdict }) => verdict === "pass");
  const fails = ({ named, running, answers }: HopLook): boolean =>
    running.some(({ startedAtMs = 0 }) => nowMs - startedAtMs < RECONNECT_MS) ||
    answers.some(({ status = 0, timedOut }) => timedOut || status >= 502) ||
    (named && answers.every(({ status }) => status === undefined));
  const beyond = hops.slice(hops.findLastIndex(passes) + 1);
  const suspects = hops.some(passes) ? beyond.filter(({ named }) => named) : hops;
  return (suspects.find(fails) ?? suspects.find(({ running }) => running.length === 0))?.name;
}
