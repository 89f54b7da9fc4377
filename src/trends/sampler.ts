import { readCertificate } from "../checks/certificate.ts";
import { sizeOf } from "../checks/disk.ts";
import type { Inventory } from "../docker/inventory.ts";
import { distinctLines } from "../incident/condense.ts";
import type { Container } from "../model/container.ts";
import { HealError } from "../model/error.ts";
import { numberIn } from "../model/number-text.ts";
import type { Service } from "../model/policy.ts";
import { type Scrub, scrubberFor } from "../model/secrets.ts";
import type { Pulse, Reading, Signal, Source } from "../model/signal.ts";
import { oneLine } from "../model/text.ts";
import { type Clock, MINUTE } from "../model/time.ts";
import { certificateExpiry } from "./detectors/certificate.ts";
import { judgeBound, judgeQueue } from "./detectors/signals.ts";
import {
  builtIn,
  type ContainerSample,
  containerFindings,
  type Finding,
  mergeReplicas,
  pulseFindings,
} from "./findings.ts";
import { type SeriesStore, trackKey } from "./series-store.ts";

const USUAL_PASS_MS = 15 * MINUTE;

export interface Sampling {
  service: Service;
  /** Asked at each sample, because a remedy can restart or replace them. */
  serving: () => Container[];
  /** What the service's checks have measured since the last slow pass. */
  pulse: Pulse;
  inventory: Pick<Inventory, "usage" | "log" | "exec">;
  scrub: Scrub;
  clock: Clock;
  series: SeriesStore;
}

/** Samples one service into its series, and judges what they then show. */
export class Sampler {
  constructor(private readonly given: Sampling) {}

  async takeAll(): Promise<Finding[]> {
    const { signals } = this.given.service;
    const found = await Promise.all([
      this.containers(),
      this.certificates(),
      ...signals.map((signal) => this.signal(signal)),
    ]);
    return [...found.flatMap((each) => each ?? []), ...this.pulse()];
  }

  async retake(key: string): Promise<Finding | undefined> {
    const signal = this.given.service.signals.find(({ name }) => key === `signal ${name}`);
    return signal ? this.signal(signal) : (await this.containers()).find((finding) => finding.key === key);
  }

  /** After a remedy, what came before it says nothing more. */
  forget({ key, targets }: Finding): void {
    const { name } = this.given.service;
    for (const container of key === "memory" ? targets : []) {
      const last = this.given.series.series(trackKey(name, key, container.name)).at(-1);
      if (last)
        this.given.series.add(trackKey(name, "remedied", container.id), container.run, last.atMs, last.value);
    }
    this.given.series.forget(`${trackKey(name, key)} `);
  }

  private async containers(): Promise<Finding[]> {
    const { service, clock } = this.given;
    const { name } = service;
    const serving = this.given.serving();
    const findings = serving.map(async (container): Promise<Finding[]> => {
      const sample = await this.sample(container).catch(problemOf);
      if ("problem" in sample) {
        return [
          {
            key: "memory",
            verdict: "unknown",
            sentence: `its use of memory cannot be read: ${sample.problem}`,
            targets: [container],
            watch: service.memory,
          },
        ];
      }
      const atMs = clock.nowMs();
      return containerFindings(sample, service.memory, (what, value) =>
        this.given.series.add(trackKey(name, what, container.name), container.run, atMs, value),
      );
    });
    return mergeReplicas((await Promise.all(findings)).flat(), serving.length > 1);
  }

  private async sample(container: Container): Promise<ContainerSample | { problem: string }> {
    const { inventory, scrub, clock } = this.given;
    const sinceMs =
      this.given.series.series(trackKey(this.given.service.name, "flood", container.name)).at(-1)?.atMs ??
      clock.nowMs() - USUAL_PASS_MS;
    // A log that cannot be read only leaves out the one detector that needs it.
    const [usage, log] = await Promise.all([
      inventory.usage(container),
      inventory.log(container, sinceMs).catch(problemOf),
    ]);
    if (!usage) return { problem: "the engine gives no figures" };
    const errors = typeof log === "string" ? distinctLines(log).filter(({ isError }) => isError) : [];
    const [commonest] = errors.sort((a, b) => b.count - a.count);
    const flood = commonest && {
      count: commonest.count,
      line: oneLine(scrubberFor(container, scrub)(commonest.text), 120),
    };
    const remedied = this.given.series
      .series(trackKey(this.given.service.name, "remedied", container.id))
      .findLast(({ atMs }) => atMs > (container.startedAtMs ?? 0));
    return {
      container,
      usage,
      flood,
      remedied,
      logBytes: container.logPath ? sizeOf(container.logPath) : undefined,
    };
  }

  private pulse(): Finding[] {
    const { service, pulse, clock } = this.given;
    const { name } = service;
    const atMs = clock.nowMs();
    return pulseFindings(pulse, (what, value) =>
      this.given.series.add(trackKey(name, what), "", atMs, value),
    );
  }

  private async certificates(): Promise<Finding[]> {
    const { service, scrub, clock } = this.given;
    const secure = [...service.http, ...service.pages].filter(({ url }) => /^https:/i.test(url));
    const hosts = new Map(secure.map((check) => [new URL(check.url).host, check]));
    const findings = [...hosts].map(async ([host, check]): Promise<Finding> => {
      const validity = await readCertificate(check);
      if (!validity)
        return {
          key: "certificate",
          verdict: "undecided",
          sentence: scrub(`${host} shows no certificate`),
          targets: [],
        };
      const finding = builtIn("certificate", certificateExpiry(validity, clock.nowMs()));
      return { ...finding, sentence: scrub(`${host}: ${finding.sentence}`) };
    });
    return mergeReplicas(await Promise.all(findings), false);
  }

  /** A command reads a bound in each replica. A URL, or a queue, speaks for them all. */
  private async signal(signal: Signal): Promise<Finding | undefined> {
    const serving = this.given.serving();
    const groups =
      signal.kind === "bound" && "exec" in signal.value ? serving.map((container) => [container]) : [serving];
    return mergeReplicas(
      await Promise.all(groups.map((targets) => this.signalOf(signal, targets))),
      groups.length > 1,
    )[0];
  }

  private async signalOf(signal: Signal, targets: Container[]): Promise<Finding> {
    const { service, clock } = this.given;
    const { name } = service;
    const key = `signal ${signal.name}`;
    const about = { key, targets, watch: signal };
    const sources = signal.kind === "bound" ? [signal.value] : [signal.backlog, signal.progress];
    const readings = await Promise.all(sources.map((source) => this.read(source, targets[0])));
    const problem = readings.find((reading) => "problem" in reading)?.problem;
    if (problem)
      return { ...about, verdict: "unknown", sentence: `${signal.name} cannot be read: ${problem}` };

    const epoch = targets.map((container) => container.run).join();
    const atMs = clock.nowMs();
    const [first = [], second = []] = readings.map((reading, index) =>
      this.given.series.add(
        trackKey(name, key, `${index} ${targets[0]?.name}`),
        epoch,
        atMs,
        "value" in reading ? reading.value : 0,
      ),
    );
    const { verdict, sentence } =
      signal.kind === "bound"
        ? judgeBound(first, signal, signal.forMs)
        : judgeQueue(first, second, signal.forMs);
    return { ...about, verdict, sentence: `${signal.name}: ${sentence}` };
  }

  private async read(source: Source, container: Container | undefined): Promise<Reading> {
    const { inventory, scrub } = this.given;
    if ("url" in source) return (await import("../checks/signal.ts")).readValue(source, scrub);
    if (!container) return { problem: "no container runs" };
    const request = {
      containerId: container.id,
      argv: source.exec,
      timeoutMs: source.timeoutMs,
      invokedBy: "heal smart",
      stdoutOnly: true,
    };
    const result = await inventory.exec(request).catch(problemOf);
    if ("problem" in result) return result;
    if (result.kind !== "exited") return { problem: "its command timed out" };
    return result.exitCode === 0
      ? numberIn(result.output, source)
      : { problem: `its command exited with ${result.exitCode}` };
  }
}

function problemOf(error: unknown): { problem: string } {
  if (!(error instanceof HealError)) throw error;
  return { problem: error.code === "engine-forbidden" ? `${error.problem} ${error.cure}` : error.problem };
}
