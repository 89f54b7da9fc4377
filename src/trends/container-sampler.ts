import { sizeOf } from "../checks/disk.ts";
import type { Inventory } from "../docker/inventory.ts";
import { distinctLines } from "../incident/condense.ts";
import type { Container } from "../model/container.ts";
import { HealError } from "../model/error.ts";
import type { Service } from "../model/policy.ts";
import { type Scrub, scrubberFor } from "../model/secrets.ts";
import type { Series } from "../model/series.ts";
import type { Finding, Usage } from "../model/signal.ts";
import { oneLine } from "../model/text.ts";
import { type Clock, MINUTE } from "../model/time.ts";
import { heapExhausted, weighHeapErrors } from "./detectors/heap.ts";
import { type ContainerSample, containerFindings, type Track } from "./findings.ts";
import { freshLookInMs, judgeAfresh, judgeMemory } from "./memory-finding.ts";
import { type SeriesStore, trackKey } from "./series-store.ts";

const USUAL_PASS_MS = 15 * MINUTE;

interface Given {
  service: Pick<Service, "name" | "memory">;
  inventory: Pick<Inventory, "usage" | "log">;
  scrub: Scrub;
  clock: Clock;
  series: SeriesStore;
}

/** Samples one container's use of the host, and its log. */
export class ContainerSampler {
  constructor(
    private readonly container: Container,
    private readonly given: Given,
  ) {}

  async take(): Promise<Finding[]> {
    const { container } = this;
    const { series, clock } = this.given;
    const [usage, log] = await Promise.all([this.usage(), this.newLog()]);
    if ("problem" in usage) return [this.unreadable(usage.problem)];
    const atMs = clock.nowMs();
    const track: Track = (what, value) => series.add(this.keyOf(what), container.run, atMs, value);
    const logBytes = container.logPath ? sizeOf(container.logPath) : undefined;
    const others = containerFindings({ container, usage, flood: this.floodIn(log), logBytes }, track);
    return [await this.memory(usage, log, track), ...others];
  }

  /** Keeps the level that a remedy has to bring down, and drops the errors that it was for. */
  noteRemedy(): void {
    const { series, clock } = this.given;
    const last = this.seriesOf("memory").at(-1);
    if (last) series.add(this.keyOf("remedied"), this.container.run, clock.nowMs(), last.value);
    series.remove(this.keyOf("heap"));
  }

  private async memory(usage: Usage, log: string, track: Track): Promise<Finding> {
    const { service, clock } = this.given;
    const watch = service.memory;
    const weight = weighHeapErrors(log);
    const evidence = {
      bytes: track("memory", usage.memoryBytes),
      limit: usage.memoryLimitBytes,
      heap: heapExhausted(
        weight === undefined ? this.seriesOf("heap") : track("heap", weight),
        clock.nowMs(),
      ),
      remedied: this.seriesOf("remedied").at(-1),
    };
    let judged = judgeMemory(evidence, watch);
    if (judged.forecast) {
      await clock.sleep(freshLookInMs(judged.forecast));
      const fresh = await this.usage();
      if ("problem" in fresh) return this.unreadable(fresh.problem);
      judged = judgeAfresh(evidence, watch, judged.forecast, {
        atMs: clock.nowMs(),
        value: fresh.memoryBytes,
      });
    }
    const { verdict, sentence, againAtMs } = judged;
    return { key: "memory", verdict, sentence, againAtMs, targets: [this.container], watch };
  }

  private unreadable(problem: string): Finding {
    const sentence = `its use of memory cannot be read: ${problem}`;
    return {
      key: "memory",
      verdict: "unknown",
      sentence,
      targets: [this.container],
      watch: this.given.service.memory,
    };
  }

  private async usage(): Promise<Usage | { problem: string }> {
    const usage = await this.given.inventory.usage(this.container).catch(problemOf);
    return usage ?? { problem: "the engine gives no figures" };
  }

  /** What this run has logged since the last sample or remedy. Empty where the log cannot be read. */
  private async newLog(): Promise<string> {
    const { inventory, clock, series } = this.given;
    const sinceMs = Math.max(
      series.series(this.keyOf("flood")).at(-1)?.atMs ?? clock.nowMs() - USUAL_PASS_MS,
      this.seriesOf("remedied").at(-1)?.atMs ?? 0,
      this.container.startedAtMs ?? 0,
    );
    const log = await inventory.log(this.container, sinceMs).catch(problemOf);
    return typeof log === "string" ? log : "";
  }

  private floodIn(log: string): ContainerSample["flood"] {
    const errors = distinctLines(log).filter(({ isError }) => isError);
    const [commonest] = errors.sort((a, b) => b.count - a.count);
    const scrub = scrubberFor(this.container, this.given.scrub);
    return commonest && { count: commonest.count, line: oneLine(scrub(commonest.text), 120) };
  }

  /** Of this run of the container only. */
  private seriesOf(what: string): Series {
    return this.given.series.series(this.keyOf(what), this.container.run);
  }

  private keyOf(what: string): string {
    return trackKey(this.given.service.name, what, this.container.name);
  }
}

export function problemOf(error: unknown): { problem: string } {
  if (!(error instanceof HealError)) throw error;
  return { problem: error.code === "engine-forbidden" ? `${error.problem} ${error.cure}` : error.problem };
}
