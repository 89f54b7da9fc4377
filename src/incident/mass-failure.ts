import type { ContainerSummary } from "../model/container.ts";
import type { Service } from "../model/policy.ts";
import type { ServiceRecord } from "../model/state.ts";
import { FAULTS } from "./faults.ts";
import { proxiesOf } from "./proxies.ts";
import { ancestorsOf, type Subject } from "./roster.ts";
import { membersOf } from "./selection.ts";

export interface MassFailure {
  /** Repaired first. The others follow only if that cured it. */
  canary: string;
  others: string[];
  /** When a canary was last cured. What failed before that may go ahead. */
  curedAtMs: number;
  /** Some run is at work on the canary now. */
  busy: boolean;
}

export interface Crowd {
  roster: Map<string, Subject>;
  listed: ContainerSummary[];
  recordOf(name: string): ServiceRecord;
  /** A repair is allowed, and within its budget. */
  mayRepair(service: Service): boolean;
}

const FEWEST_SERVICES = 4;

/** When most services fail at once the cause is probably shared, and restarting them all would only add harm. */
export function findMassFailure({
  roster,
  listed,
  recordOf,
  mayRepair,
}: Crowd): Omit<MassFailure, "busy"> | undefined {
  const watched = [...roster.values()].filter((subject) => subject.watched).map(({ service }) => service);
  if (watched.length < FEWEST_SERVICES) return undefined;
  const isUnhealthy = ({ selector }: Service): boolean =>
    membersOf(selector, listed).some(({ listedHealth }) => listedHealth === "unhealthy");
  const isUnwell = (name: string): boolean => {
    const { last } = recordOf(name);
    const service = roster.get(name)?.service;
    return !!last?.fault || last?.state === "starting" || (!!service && isUnhealthy(service));
  };
  const isUnderRepair = ({ name }: Service): boolean => {
    const { incident } = recordOf(name);
    if (!incident || incident.attempts.length === 0 || incident.soundSinceMs) return false;
    return (
      incident.canary === true ||
      (!incident.told && incident.fault !== "host" && !!FAULTS[incident.fault].whileRunning)
    );
  };
  const isCanary = ({ name }: Service): boolean => recordOf(name).incident?.canary === true;

  // A proxy waits for what fails behind it, which therefore must not wait for the proxy.
  const fronts = new Set(
    [...roster].flatMap(([name, subject]) =>
      subject.proxy && isUnwell(name) && recordOf(name).last?.fault !== "path" ? proxiesOf(subject) : [],
    ),
  );

  const together = watched.filter((service) => {
    const { last, incident } = recordOf(service.name);
    if (last?.state === "held" || !isUnwell(service.name)) return false;
    if (fronts.has(service.name) || ancestorsOf(service.name, roster).some(isUnwell)) return false;
    if (isCanary(service) || isUnderRepair(service)) return true;
    // Those that a person already knows about did not fail together with the rest.
    return !incident?.told && (isUnhealthy(service) || (!!last?.fault && !!FAULTS[last.fault].whileRunning));
  });
  if (together.length * 2 <= watched.length) return undefined;
  const canary =
    together.find((each) => isCanary(each) && isUnderRepair(each)) ??
    together.find(isUnderRepair) ??
    together.find((each) => recordOf(each.name).last?.fault !== "path" && mayRepair(each)) ??
    together.find(isCanary) ??
    (together[0] as Service);
  return {
    canary: canary.name,
    others: together.filter((each) => each !== canary).map(({ name }) => name),
    curedAtMs: Math.max(...watched.map(({ name }) => recordOf(name).memory.canaryCuredAtMs ?? 0)),
  };
}
