import { buildPolicy } from "../../src/config/build.ts";
import type { Subject } from "../../src/incident/roster.ts";
import type { Container, EngineEvent, Snapshot } from "../../src/model/container.ts";
import type { Policy, Service } from "../../src/model/policy.ts";

/** Builders of the plain values that the pure functions take. */
export const NOW = Date.parse("2030-01-01T03:00:00Z");

export function policyOf(overrides: Partial<Policy> = {}): Policy {
  return { ...buildPolicy({ version: 1, services: {} }, new Map()), ...overrides };
}

export function serviceOf(overrides: Partial<Service> = {}, allow = ["start", "restart"]): Service {
  const input = { container: { kind: "container", name: overrides.name ?? "web" }, allow } as const;
  const [service] = buildPolicy({ version: 1, services: { web: input } }, new Map()).services;
  return { ...(service as Service), ...overrides };
}

export function subjectOf(service = serviceOf(), completes: Subject["completes"] = "no"): Subject {
  return { service, watched: true, needs: [], completes };
}

export function containerOf(overrides: Partial<Container> = {}): Container {
  const { name = "web", id = `id-${name}`, startedAtMs = NOW - 3_600_000 } = overrides;
  return {
    id,
    name,
    labels: {},
    status: "running",
    createdAtMs: NOW - 86_400_000,
    imageId: "sha256:1",
    imageName: "web:1",
    run: `${id} ${startedAtMs}`,
    exit: `${overrides.finishedAtMs}`,
    startedAtMs,
    exitCode: 0,
    startError: "",
    oomKilled: false,
    restartCount: 0,
    restartPolicy: { name: "no", maxRetries: 0 },
    stopSignal: 15,
    stopTimeoutMs: 10_000,
    ports: [],
    exposedPorts: [],
    addresses: [],
    mounts: [],
    tty: false,
    secrets: [],
    ...overrides,
  };
}

export function eventOf(action: string, agoMs: number, signal?: number, name = "web"): EngineEvent {
  return { action, containerId: `id-${name}`, name, labels: {}, atMs: NOW - agoMs, signal };
}

export function snapshotOf(
  containers: Container[],
  events: EngineEvent[] = [],
  rest: Partial<Snapshot> = {},
): Snapshot {
  return {
    atMs: NOW,
    listed: containers,
    inspected: new Map(containers.map((container) => [container.id, container])),
    unreadable: new Map(),
    history: { events, completeSinceMs: events.length > 0 ? 0 : NOW },
    ...rest,
  };
}
