import type { Inventory } from "../docker/inventory.ts";
import type { Container } from "../model/container.ts";
import { isEngineTrouble } from "../model/error.ts";
import { type Clock, SECOND } from "../model/time.ts";

/** A start that uses this share of a core is still at work. Answering errors takes far less. */
const BUSY_SHARE = 0.2;
const SAMPLE_MS = SECOND / 2;
const SPAN_MS = 2 * SECOND;
/** A start may pause for this long after its work, as it does to connect to a database. */
const PAUSE_MS = 5 * SECOND;

/** Whether any replica is still at work. Unset until that is known of each. */
export function anyBusy(
  containers: Container[],
  watches: Map<string, CpuWatch>,
  { inventory, clock }: { inventory: Pick<Inventory, "usage">; clock: Clock },
  mayPause: boolean,
): boolean | undefined {
  const each = containers.map((container) => {
    const watch = watches.get(container.id) ?? new CpuWatch(inventory, clock);
    watches.set(container.id, watch);
    return watch.isBusy(container, mayPause);
  });
  return each.includes(true) || (each.includes(undefined) ? undefined : false);
}

/** Tells whether a container's CPU is busy. It samples in the background, since the engine takes a second to answer. */
export class CpuWatch {
  private samples: { atMs: number; cpuSeconds: number }[] = [];
  private run?: string;
  private busyAtMs = 0;
  private sampling = false;
  private unreadable = false;

  constructor(
    private readonly inventory: Pick<Inventory, "usage">,
    private readonly clock: Clock,
  ) {}

  /** Unset until there are two recent samples. Figures that cannot be read show no sign of a start. */
  isBusy(container: Container, mayPause = true): boolean | undefined {
    const nowMs = this.clock.nowMs();
    if (this.run !== container.run) this.samples = [];
    this.run = container.run;
    this.samples = this.samples.filter(({ atMs }) => Math.abs(nowMs - atMs) < 4 * SPAN_MS);
    const last = this.samples.at(-1);
    if (!this.sampling && nowMs - (last?.atMs ?? 0) >= SAMPLE_MS) void this.sample(container);
    if (this.unreadable) return false;
    const first = this.samples.findLast(({ atMs }) => last && last.atMs - atMs >= SPAN_MS) ?? this.samples[0];
    if (!first || !last || first === last) return undefined;
    const cores = (last.cpuSeconds - first.cpuSeconds) / ((last.atMs - first.atMs) / SECOND);
    const isBusy = cores >= BUSY_SHARE * Math.min(1, 2 * (container.cpuLimit ?? 1));
    if (isBusy) this.busyAtMs = nowMs;
    return isBusy || (mayPause && Math.abs(nowMs - this.busyAtMs) < PAUSE_MS);
  }

  private async sample(container: Container): Promise<void> {
    this.sampling = true;
    const usage = await this.inventory.usage(container).catch((error) => {
      if (!isEngineTrouble(error)) throw error;
      return undefined;
    });
    this.sampling = false;
    this.unreadable = !usage;
    if (usage && this.run === container.run)
      this.samples.push({ atMs: this.clock.nowMs(), cpuSeconds: usage.cpuSeconds });
  }
}
