import type { Seen } from "../incident/observation.ts";
import type { Container } from "../model/container.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";
import type { Clock } from "../model/time.ts";
import type { Checks } from "../reconcile/ports.ts";

/** The services of one interval are spread over this many turns, so that few probes go together and few timers fire. */
const SLOTS = 5;

interface Target {
  service: Service;
  serving: Container[];
  /** What its checks said last. */
  verdicts: string;
  dueMs: number;
  isProbing?: boolean;
}

export interface ProberSetting {
  clock: Clock;
  checks(): Checks;
  /** It is being looked at anyway. */
  isActive(name: string): boolean;
  /** Its checks no longer say what they said. */
  onChange(name: string, probes: ProbeResult[]): void;
  onError(error: unknown): void;
}

/** Makes each service's checks `every` few seconds. That needs no word with the engine, until a result changes. */
export class Prober {
  private readonly targets = new Map<string, Target>();
  private added = 0;
  private alarm = new AbortController();

  constructor(private readonly setting: ProberSetting) {}

  /** Goes on from a full look. Without one, the service is left alone until the next. */
  follow(name: string, seen: Seen | undefined): void {
    const known = this.targets.get(name);
    this.targets.delete(name);
    const probes =
      seen?.probes.filter(({ kind }, index) => kind !== "url" || index < seen.subject.service.http.length) ??
      [];
    if (!seen || probes.length === 0) return;
    const { service } = seen.subject;
    const slotMs = service.everyMs / SLOTS;
    const dueMs =
      known?.dueMs ?? (Math.ceil(this.setting.clock.nowMs() / slotMs) + (this.added++ % SLOTS)) * slotMs;
    this.targets.set(name, {
      service,
      serving: seen.assessment.serving,
      verdicts: verdictsOf(probes),
      dueMs,
    });
    if (!known) this.alarm.abort();
  }

  keepOnly(names: Set<string>): void {
    for (const name of this.targets.keys()) if (!names.has(name)) this.targets.delete(name);
  }

  async run(stop: AbortSignal): Promise<void> {
    const { clock } = this.setting;
    stop.addEventListener("abort", () => this.alarm.abort());
    while (!stop.aborted) {
      this.alarm = new AbortController();
      const nowMs = clock.nowMs();
      let waitMs = 60_000;
      for (const [name, target] of this.targets) {
        const { everyMs } = target.service;
        if (target.dueMs <= nowMs) this.probe(name, target).catch(this.setting.onError);
        // Whole intervals keep its slot, whichever way the clock has moved.
        target.dueMs -= (Math.ceil((target.dueMs - nowMs) / everyMs) - 1) * everyMs;
        waitMs = Math.min(waitMs, target.dueMs - nowMs);
      }
      await clock.sleep(waitMs, this.alarm.signal);
    }
  }

  private async probe(name: string, target: Target): Promise<void> {
    if (target.isProbing || this.setting.isActive(name)) return;
    target.isProbing = true;
    const probes = await this.setting
      .checks()
      .run(target.service, target.serving, { routine: true })
      .finally(() => {
        target.isProbing = false;
      });
    if (verdictsOf(probes) !== target.verdicts && this.targets.get(name) === target)
      this.setting.onChange(name, probes);
  }
}

function verdictsOf(probes: ProbeResult[]): string {
  return probes.map(({ verdict }) => verdict).join();
}
