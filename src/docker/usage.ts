import type { Container } from "../model/container.ts";
import type { Usage } from "../model/signal.ts";

export interface StatsReply {
  memory_stats?: { usage?: number; limit?: number; stats?: Record<string, number | undefined> };
  cpu_stats?: {
    online_cpus?: number;
    cpu_usage?: { total_usage?: number };
    throttling_data?: { periods?: number; throttled_periods?: number };
  };
  pids_stats?: { current?: number; limit?: number };
}

/** An unlimited cgroup reports a number near 2^63. */
const MOST_PROCESSES = 2 ** 22;

/** Unset for a container that has stopped, and where the host has no memory controller. */
export function toUsage(
  { memory_stats: memory, cpu_stats: cpu, pids_stats: pids }: StatsReply,
  { cpuLimit }: Container,
): Usage | undefined {
  if (!memory?.usage || !memory.limit) return undefined;
  // cgroup v1 has both spellings, v2 the short one. In both, shared memory is on the anonymous lists.
  const stat = (name: string): number => memory.stats?.[`total_${name}`] ?? memory.stats?.[name] ?? 0;
  const anonymous = stat("active_anon") + stat("inactive_anon") + stat("unevictable");
  return {
    memoryBytes: anonymous || memory.usage - stat("active_file") - stat("inactive_file"),
    memoryLimitBytes: memory.limit,
    cpuSeconds: (cpu?.cpu_usage?.total_usage ?? 0) / 1e9,
    cores: cpuLimit ?? cpu?.online_cpus ?? 1,
    periods: cpu?.throttling_data?.periods ?? 0,
    throttledPeriods: cpu?.throttling_data?.throttled_periods ?? 0,
    processes: pids?.current ?? 0,
    processLimit: pids?.limit && pids.limit <= MOST_PROCESSES ? pids.limit : undefined,
  };
}
