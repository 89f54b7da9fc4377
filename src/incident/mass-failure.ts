import type { Diagnosis } from "../model/diagnosis.ts";
import type { Incident } from "../model/state.ts";

export interface Casualty {
  name: string;
  diagnosis: Diagnosis;
  /** Something that it depends on is failing too, which explains it. */
  explained: boolean;
  repairable: boolean;
  incident?: Incident;
}

export interface MassFailure {
  /** Repaired first. The others follow only if that cured it. */
  canary: string;
  others: string[];
}

export const FEWEST_SERVICES = 4;
const WHILE_RUNNING = ["unhealthy", "http", "path"];

export function failsWhileRunning(diagnosis: Diagnosis): boolean {
  return diagnosis.kind === "failing" && WHILE_RUNNING.includes(diagnosis.fault);
}

function isMajority(failing: number, watched: number): boolean {
  return watched >= FEWEST_SERVICES && failing * 2 > watched;
}

/** When most services fail at once the cause is probably shared, and restarting them all would only add harm. */
export function massFailureAmong(casualties: Casualty[], watched: number): MassFailure | undefined {
  const isUnderRepair = ({ incident }: Casualty): boolean =>
    !!incident &&
    incident.attempts.length > 0 &&
    (incident.canary === true || (!incident.told && WHILE_RUNNING.includes(incident.fault)));
  // Those that a person already knows about did not fail together with the rest.
  const together = casualties.filter((casualty) => {
    const { diagnosis, explained, incident } = casualty;
    if (explained) return false;
    if (incident?.canary || isUnderRepair(casualty))
      return ["failing", "suspect", "starting"].includes(diagnosis.kind);
    return failsWhileRunning(diagnosis) && !incident?.told;
  });
  if (!isMajority(together.length, watched)) return undefined;
  const canary =
    together.find((each) => each.incident?.canary && isUnderRepair(each)) ??
    together.find(isUnderRepair) ??
    together.find(({ repairable }) => repairable) ??
    together.find(({ incident }) => incident?.canary) ??
    together[0];
  return (
    canary && {
      canary: canary.name,
      others: together.filter((each) => each !== canary).map(({ name }) => name),
    }
  );
}
