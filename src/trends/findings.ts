import type { Container } from "../model/container.ts";
import type { Detection, Series } from "../model/series.ts";
import type { Finding, Pulse, Usage } from "../model/signal.ts";
import { cpuPinned, cpuThrottled } from "./detectors/cpu.ts";
import { latencyRise } from "./detectors/latency.ts";
import { logFlood, oversizedLog } from "./detectors/logs.ts";
import { processesNearLimit } from "./detectors/processes.ts";
import { median } from "./detectors/statistics.ts";
import { errorRate, flapping } from "./detectors/traffic.ts";

export interface ContainerSample {
  container: Container;
  usage: Usage;
  /** The commonest error line since the last pass. */
  flood?: { line: string; count: number };
  logBytes?: number;
}

/** Adds a sample to the named series, and gives that series. */
export type Track = (what: string, value: number) => Series;

export function builtIn(key: string, detection: Detection | undefined, targets: Container[] = []): Finding {
  const verdict = detection ? (detection.urgent ? "found" : "noted") : "clear";
  return { key, verdict, sentence: detection?.sentence ?? `${key} is fine again`, targets };
}

/** All but memory, which `judgeMemory` weighs against the policy. */
export function containerFindings(
  { container, usage, flood, logBytes }: ContainerSample,
  track: Track,
): Finding[] {
  const { processLimit } = usage;
  const processes = track("processes", usage.processes);
  const detections = {
    cpu: cpuPinned(track("cpu", usage.cpuSeconds), usage.cores),
    throttling: cpuThrottled(track("throttled", usage.throttledPeriods), track("periods", usage.periods)),
    processes: processLimit ? processesNearLimit(processes, processLimit) : undefined,
    errors: logFlood(track("flood", flood?.count ?? 0), flood?.line ?? ""),
    log: logBytes === undefined ? undefined : oversizedLog(logBytes),
  };
  return Object.entries(detections).map(([key, detection]) => builtIn(key, detection, [container]));
}

export function pulseFindings(pulse: Pulse, track: Track): Finding[] {
  return [
    builtIn("flapping", flapping(track("upsets", pulse.upsets))),
    builtIn(
      "latency",
      pulse.latenciesMs.length > 0 ? latencyRise(track("latency", median(pulse.latenciesMs))) : undefined,
    ),
    builtIn("misses", errorRate(track("misses", pulse.misses), track("looks", pulse.looks))),
  ];
}

export function earliestLook(findings: Finding[]): number | undefined {
  const times = findings.flatMap(({ againAtMs }) => againAtMs ?? []);
  return times.length > 0 ? Math.min(...times) : undefined;
}

const GRAVEST_FIRST: Finding["verdict"][] = ["found", "unknown", "undecided", "noted", "clear"];

/** One finding for each key: the gravest among the replicas, with every replica that shares it. */
export function mergeReplicas(findings: Finding[], several: boolean): Finding[] {
  const merged = new Map<string, Finding>();
  for (const finding of findings.toSorted(
    (a, b) => GRAVEST_FIRST.indexOf(a.verdict) - GRAVEST_FIRST.indexOf(b.verdict),
  )) {
    const known = merged.get(finding.key);
    const sentence = several ? `${finding.targets[0]?.name}: ${finding.sentence}` : finding.sentence;
    if (!known) merged.set(finding.key, { ...finding, sentence, targets: [...finding.targets] });
    else {
      if (known.verdict === finding.verdict) known.targets.push(...finding.targets);
      known.againAtMs = earliestLook([known, finding]);
    }
  }
  return [...merged.values()];
}
