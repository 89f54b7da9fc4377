import type { Container } from "./container.ts";
import type { HttpCheck } from "./policy.ts";
import type { Judgement } from "./series.ts";

/** Where a number comes from. Without `json` or `metric`, the whole text is the number. */
export type Source = { json?: string; metric?: string; timeoutMs: number } & (
  | Pick<HttpCheck, "url" | "headers" | "address">
  | { exec: string[] }
);

export type Reading = { value: number } | { problem: string };

interface Watch {
  forMs: number;
  /** The remedies for this finding. Each must be in `allow` too. */
  try: string[];
}

export type Signal = Watch & { name: string } & (
    | { kind: "bound"; value: Source; above?: number; below?: number }
    | { kind: "queue"; backlog: Source; progress: Source }
  );

export interface MemoryWatch extends Watch {
  above: { share: number } | { bytes: number };
}

/** A container's use of the host, at one instant. */
export interface Usage {
  /** What the kernel cannot simply drop: no file cache, but shared memory. */
  memoryBytes: number;
  memoryLimitBytes: number;
  cpuSeconds: number;
  cores: number;
  periods: number;
  throttledPeriods: number;
  processes: number;
  processLimit?: number;
}

/** What watchdog passes have measured since the last slow pass. */
export interface Pulse {
  looks: number;
  misses: number;
  /** Changes of health, and restarts that heal did not make. */
  upsets: number;
  latenciesMs: number[];
}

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
  /** When it should be looked at again, where the usual interval could be too long. */
  againAtMs?: number;
}
