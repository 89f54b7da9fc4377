import { type Incident, isHourlyBudget } from "../model/incident.ts";
import { emptyState, type ServiceRecord, type State } from "../model/state.ts";
import { seal, unseal } from "./sealed.ts";

export const STATE_FILE = "state.json";
/** Format 2 has claims, which an older heal would ignore, and a state for each incident. */
const FORMAT = 2;

export function formatState(state: State): string {
  return seal("state", { ...state, services: [...state.services] }, FORMAT);
}

export function parseState(text: string, file: string): State | undefined {
  const stored = unseal<State>("state", text, file, FORMAT);
  if (!stored) return undefined;
  const state = { ...emptyState(), ...stored, services: new Map(stored.services) };
  return text.startsWith('{"v":1,') ? fromFormat1(state) : state;
}

function fromFormat1({ deployEndedAtMs: _unused, ...state }: State & { deployEndedAtMs?: number }): State {
  const troubles = Object.entries(state.troubles).map(([kind, trouble]) => [
    kind === "bug" ? "bug:earlier" : kind,
    {
      ...trouble,
      state: "escalated",
      fault: "host",
      attempts: [],
      countFrom: 0,
      affected: [],
      escalatedAtMs: trouble.openedAtMs,
    },
  ]);
  const services = [...state.services].map(([name, record]): [string, ServiceRecord] => {
    const { incident, findings, unfinished, memory } = record;
    const migrated = Object.entries(findings ?? {}).map(([key, each]) => [key, withState(each, false)]);
    return [
      name,
      {
        ...record,
        incident: incident && withState(incident, !!unfinished, memory.failedAtMs ?? 0),
        findings: findings && Object.fromEntries(migrated),
      },
    ];
  });
  return { ...state, troubles: Object.fromEntries(troubles), services: new Map(services) };
}

/** `failedAtMs` is the latest look that found the service failing. */
function withState(incident: Incident, isActing: boolean, failedAtMs = Number.POSITIVE_INFINITY): Incident {
  const { gaveUp, told, standIn, attempts } = incident;
  if (isHourlyBudget(gaveUp)) return { ...incident, state: "waiting", gaveUp: undefined };
  const last = attempts.at(-1);
  const untold = last?.outcome && failedAtMs <= last.atMs ? "verifying" : "open";
  return { ...incident, state: isActing ? "acting" : told ? "escalated" : standIn ? "fallback" : untold };
}
