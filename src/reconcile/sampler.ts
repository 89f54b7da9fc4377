import { readCertificate } from "../checks/certificate.ts";
import { sizeOf } from "../checks/disk.ts";
import { distinctLines } from "../incident/condense.ts";
import type { Container } from "../model/container.ts";
import { HealError } from "../model/error.ts";
import { numberIn } from "../model/number-text.ts";
import { scrubberFor } from "../model/secrets.ts";
import type { Reading, Signal, Source } from "../model/signal.ts";
import { oneLine } from "../model/text.ts";
import { MINUTE } from "../model/time.ts";
import { certificateExpiry } from "../trends/detectors/certificate.ts";
import { judgeBound, judgeQueue } from "../trends/detectors/signals.ts";
import {
  builtIn,
  type ContainerSample,
  containerFindings,
  type Finding,
  mergeReplicas,
  pulseFindings,
} from "../trends/findings.ts";
import { withPulse } from "../trends/pulse.ts";
import { type History, trackKey } from "../trends/series-store.ts";
import type { Case } from "./case.ts";

const USUAL_PASS_MS = 15 * MINUTE;

/** Samples one service into the history, and judges what the history then shows. */
export class Sampler {
  constructor(
    private readonly patient: Case,
    private readonly history: History,
  ) {}

  async takeAll(): Promise<Finding[]> {
    const { signals } = this.patient.subject.service;
    const found = await Promise.all([
      this.containers(),
      this.certificates(),
      ...signals.map((signal) => this.signal(signal)),
    ]);
    return [...found.flatMap((each) => each ?? []), ...this.pulse()];
  }

  async retake(key: string): Promise<Finding | undefined> {
    const signal = this.patient.subject.service.signals.find(({ name }) => key === `signal ${name}`);
    return signal ? this.signal(signal) : (await this.containers()).find((finding) => finding.key === key);
  }

  /** After a remedy, what came before it says nothing more. */
  forget({ key, targets }: Finding): void {
    const { name } = this.patient;
    for (const container of key === "memory" ? targets : []) {
      const last = this.history.series(trackKey(name, key, container.name)).at(-1);
      if (last)
        this.history.add(trackKey(name, "remedied", container.id), container.run, last.atMs, last.value);
    }
    this.history.forget(`${trackKey(name, key)} `);
  }

  private async containers(): Promise<Finding[]> {
    const { name, run, subject, assessment } = this.patient;
    const findings = assessment.serving.map(async (container): Promise<Finding[]> => {
      const sample = await this.sample(container).catch(problemOf);
      if ("problem" in sample) {
        return [
          {
            key: "memory",
            verdict: "unknown",
            sentence: `its use of memory cannot be read: ${sample.problem}`,
            targets: [container],
            watch: subject.service.memory,
          },
        ];
      }
      const atMs = run.clock.nowMs();
      return containerFindings(sample, subject.service.memory, (what, value) =>
        this.history.add(trackKey(name, what, container.name), container.run, atMs, value),
      );
    });
    return mergeReplicas((await Promise.all(findings)).flat(), assessment.serving.length > 1);
  }

  private async sample(container: Container): Promise<ContainerSample | { problem: string }> {
    const { inventory, scrub, clock } = this.patient.run;
    const sinceMs =
      this.history.series(trackKey(this.patient.name, "flood", container.name)).at(-1)?.atMs ??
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
    const remedied = this.history
      .series(trackKey(this.patient.name, "remedied", container.id))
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
    const { name, run, record, firstProbes, memory } = this.patient;
    const pulse = withPulse(record, firstProbes ?? [], memory, "healthy");
    const atMs = run.clock.nowMs();
    return pulseFindings(pulse, (what, value) => this.history.add(trackKey(name, what), "", atMs, value));
  }

  private async certificates(): Promise<Finding[]> {
    const { run, subject } = this.patient;
    const secure = [...subject.service.http, ...subject.service.pages].filter(({ url }) =>
      /^https:/i.test(url),
    );
    const hosts = new Map(secure.map((check) => [new URL(check.url).host, check]));
    const findings = [...hosts].map(async ([host, check]): Promise<Finding> => {
      const validity = await readCertificate(check);
      if (!validity)
        return {
          key: "certificate",
          verdict: "undecided",
          sentence: run.scrub(`${host} shows no certificate`),
          targets: [],
        };
      const finding = builtIn("certificate", certificateExpiry(validity, run.clock.nowMs()));
      return { ...finding, sentence: run.scrub(`${host}: ${finding.sentence}`) };
    });
    return mergeReplicas(await Promise.all(findings), false);
  }

  /** A command reads a bound in each replica. A URL, or a queue, speaks for them all. */
  private async signal(signal: Signal): Promise<Finding | undefined> {
    const { serving } = this.patient.assessment;
    const groups =
      signal.kind === "bound" && "exec" in signal.value ? serving.map((container) => [container]) : [serving];
    return mergeReplicas(
      await Promise.all(groups.map((targets) => this.signalOf(signal, targets))),
      groups.length > 1,
    )[0];
  }

  private async signalOf(signal: Signal, targets: Container[]): Promise<Finding> {
    const { name, run } = this.patient;
    const key = `signal ${signal.name}`;
    const about = { key, targets, watch: signal };
    const sources = signal.kind === "bound" ? [signal.value] : [signal.backlog, signal.progress];
    const readings = await Promise.all(sources.map((source) => this.read(source, targets[0])));
    const problem = readings.find((reading) => "problem" in reading)?.problem;
    if (problem)
      return { ...about, verdict: "unknown", sentence: `${signal.name} cannot be read: ${problem}` };

    const epoch = targets.map((container) => container.run).join();
    const atMs = run.clock.nowMs();
    const [first = [], second = []] = readings.map((reading, index) =>
      this.history.add(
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
    const { run } = this.patient;
    if ("url" in source) return (await import("../checks/signal.ts")).readValue(source, run.scrub);
    if (!container) return { problem: "no container runs" };
    const request = {
      containerId: container.id,
      argv: source.exec,
      timeoutMs: source.timeoutMs,
      invokedBy: "heal smart",
      stdoutOnly: true,
    };
    const result = await run.inventory.exec(request).catch(problemOf);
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
