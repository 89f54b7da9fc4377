import { recycles } from "../incident/recycling.ts";
import type { ProbeResult, ServiceHistory } from "../model/diagnosis.ts";
import type { ServiceState } from "../model/report.ts";
import type { Pulse } from "../model/signal.ts";
import type { ServiceRecord } from "../model/state.ts";

const LATENCIES_KEPT = 15;

/** Adds what a pass measured anyway: its first probes, and whether the service stumbled since the pass before. */
export function withPulse(
  { pulse, memory, last }: ServiceRecord,
  probes: ProbeResult[],
  now: ServiceHistory,
  state: ServiceState,
): Pulse {
  const made = probes.filter(({ verdict }) => verdict !== "unknown");
  const missed = made.some(({ verdict }) => verdict === "fail");
  const latency =
    made.length > 0 && !missed ? [Math.round(Math.max(...made.map(({ tookMs }) => tookMs)))] : [];
  const restarts = Object.entries(now.sightings ?? {}).map(([id, { restartCount, exits }]) =>
    recycles({ exits })
      ? 0
      : Math.max(0, restartCount - (memory.sightings?.[id]?.restartCount ?? restartCount)),
  );
  const stumbled =
    state === "healed" || (last?.state === "healthy" && (state === "failing" || state === "degraded"));
  return {
    looks: (pulse?.looks ?? 0) + Math.sign(made.length),
    misses: (pulse?.misses ?? 0) + Number(missed),
    upsets: (pulse?.upsets ?? 0) + Number(stumbled) + restarts.reduce((sum, each) => sum + each, 0),
    latenciesMs: [...(pulse?.latenciesMs ?? []), ...latency].slice(-LATENCIES_KEPT),
  };
}
