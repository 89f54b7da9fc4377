import { readCertificate } from "../checks/certificate.ts";
import type { Inventory } from "../docker/inventory.ts";
import type { Container } from "../model/container.ts";
import { numberIn } from "../model/number-text.ts";
import type { Service } from "../model/policy.ts";
import type { Scrub } from "../model/secrets.ts";
import type { Finding, Pulse, Reading, Signal, Source } from "../model/signal.ts";
import type { Clock } from "../model/time.ts";
import { ContainerSampler, problemOf } from "./container-sampler.ts";
import { certificateExpiry } from "./detectors/certificate.ts";
import { judgeBound, judgeQueue } from "./detectors/signals.ts";
import { builtIn, earliestLook, mergeReplicas, pulseFindings } from "./findings.ts";
import { type SeriesStore, trackKey } from "./series-store.ts";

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
  /** When the service should be sampled again, if the latest `takeAll` found the usual interval too long. */
  againAtMs?: number;

  constructor(private readonly given: Sampling) {}

  async takeAll(): Promise<Finding[]> {
    const { signals } = this.given.service;
    const found = await Promise.all([
      this.containers(),
      this.certificates(),
      ...signals.map((signal) => this.signal(signal)),
    ]);
    const findings = [...found.flatMap((each) => each ?? []), ...this.pulse()];
    this.againAtMs = earliestLook(findings);
    return findings;
  }

  async retake(key: string): Promise<Finding | undefined> {
    const signal = this.given.service.signals.find(({ name }) => key === `signal ${name}`);
    return signal ? this.signal(signal) : (await this.containers()).find((finding) => finding.key === key);
  }

  /** After a remedy, what came before it says nothing more. */
  forget({ key, targets }: Finding): void {
    if (key === "memory") for (const container of targets) this.samplerOf(container).noteRemedy();
    this.given.series.forget(`${trackKey(this.given.service.name, key)} `);
  }

  private async containers(): Promise<Finding[]> {
    const serving = this.given.serving();
    const findings = await Promise.all(serving.map((container) => this.samplerOf(container).take()));
    return mergeReplicas(findings.flat(), serving.length > 1);
  }

  private samplerOf(container: Container): ContainerSampler {
    return new ContainerSampler(container, this.given);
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
