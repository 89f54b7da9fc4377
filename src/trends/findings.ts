import type { Container } from "../model/container.ts";
import type { Detection, Judgement, Point, Series } from "../model/series.ts";
import type { MemoryWatch, Pulse, Signal, Usage } from "../model/signal.ts";
import { cpuPinned, cpuThrottled } from "./detectors/cpu.ts";
import { logFlood, oversizedLog } from "./detectors/logs.ts";
import { memoryLeak, memoryNearLimit } from "./detectors/memory.ts";
import { processesNearLimit } from "./detectors/processes.ts";
import { currentStretch } from "./detectors/series.ts";
import { judgeBound } from "./detectors/signals.ts";
import { median } from "./detectors/statistics.ts";
import { errorRate, flapping, latencyRise } from "./detectors/traffic.ts";

/** What the slow pass makes of one thing that it watches. */
export interface Finding {
  /** `memory`, `certificate`, or `signal NAME`. */
  key: string;
  /** `noted` goes to the status and the digest, and wakes nobody. */
  verdict: Judgement["verdict"] | "noted" | "unknown";
  sentence: string;
  targets: Container[];
  /** Set where the policy asks for this finding. */
  watch?: Pick<Signal, "try" | "forMs">;
}

export interface ContainerSample {
  container: Container;
  usage: Usage;
  /** The commonest error line since the last pass. */
  flood?: { line: string; count: number };
  logBytes?: number;
  /** Its memory when a remedy last ran in it. */
  remedied?: Point;
}

const FEWEST_SAMPLES = 3;
/** A remedy that freed less than 3% is believed only once the leak has had this many times `for` to show again. */
const UNMOVED = 0.97;
const PROOF_SPANS = 6;

/** Adds a sample to the named series, and gives that series. */
export type Track = (what: string, value: number) => Series;

export function builtIn(key: string, detection: Detection | undefined, targets: Container[] = []): Finding {
  const verdict = detection ? (detection.urgent ? "found" : "noted") : "clear";
  return { key, verdict, sentence: detection?.sentence ?? `${key} is fine again`, targets };
}

export function containerFindings(
  { container, usage, flood, logBytes, remedied }: ContainerSample,
  watch: MemoryWatch | undefined,
  track: Track,
): Finding[] {
  const { processLimit } = usage;
  const memory = track("memory", usage.memoryBytes);
  const processes = track("processes", usage.processes);
  const detections = {
    cpu: cpuPinned(track("cpu", usage.cpuSeconds), usage.cores),
    throttling: cpuThrottled(track("throttled", usage.throttledPeriods), track("periods", usage.periods)),
    processes: processLimit ? processesNearLimit(processes, processLimit) : undefined,
    errors: logFlood(track("flood", flood?.count ?? 0), flood?.line ?? ""),
    log: logBytes === undefined ? undefined : oversizedLog(logBytes),
  };
  return [
    withheldIfEarly(memoryFinding(memory, usage.memoryLimitBytes, watch, container), memory, remedied),
    ...Object.entries(detections).map(([key, detection]) => builtIn(key, detection, [container])),
  ];
}

function memoryFinding(
  bytes: Series,
  limit: number,
  watch: MemoryWatch | undefined,
  container: Container,
): Finding {
  const detections = [memoryLeak(bytes, limit), memoryNearLimit(bytes, limit)].filter(
    (each) => each !== undefined,
  );
  const unasked = builtIn("memory", detections.find(({ urgent }) => urgent) ?? detections[0], [container]);
  if (!watch) return unasked;
  const above = "share" in watch.above ? watch.above.share * limit : watch.above.bytes;
  const show = (value: number): string =>
    `${Math.round(value / 2 ** 20)} MB (${Math.round((100 * value) / limit)}%)`;
  const { verdict, sentence } = judgeBound(bytes, { above }, watch.forMs, show);
  // A leak that is about to reach the limit cannot wait for the bound.
  if (
    verdict !== "found" &&
    (unasked.verdict === "found" || (verdict === "clear" && unasked.verdict === "noted"))
  )
    return { ...unasked, watch };
  return { key: "memory", verdict, sentence: `memory ${sentence}`, targets: [container], watch };
}

/** A detector that has too few samples to speak has not cleared anything. */
function withheldIfEarly(finding: Finding, bytes: Series, remedied: Point | undefined): Finding {
  const { atMs = 0, value = 0 } = bytes.at(-1) ?? {};
  const unmoved =
    remedied &&
    value >= UNMOVED * remedied.value &&
    atMs - remedied.atMs < PROOF_SPANS * (finding.watch?.forMs ?? 0);
  const afterGap = !finding.watch && currentStretch(bytes).length < Math.min(bytes.length, FEWEST_SAMPLES);
  const isEarly = finding.verdict === "clear" && (unmoved || afterGap);
  return isEarly
    ? { ...finding, verdict: "undecided", sentence: `memory is still at ${Math.round(value / 2 ** 20)} MB` }
    : finding;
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
    else if (known.verdict === finding.verdict) known.targets.push(...finding.targets);
  }
  return [...merged.values()];
}
