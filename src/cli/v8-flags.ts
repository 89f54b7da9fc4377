import { setFlagsFromString } from "node:v8";

/**
 * undici's HTTP parser is WebAssembly, and optimizing it would cost every run 80 ms and 35 MB. Call this
 * just before the first request: after any change of flags, Node compiles its own modules without its cache.
 */
export function keepWasmLean(): void {
  setFlagsFromString("--no-wasm-dynamic-tiering");
  setFlagsFromString("--no-wasm-tier-up");
}

/**
 * The daemon mostly waits. A burst of events would double its heap, and it would keep much of that. Helper threads for
 * a small heap, and the optimizing compiler with its 12 MB, cost more time than they save.
 */
export function keepHeapLean(): void {
  setFlagsFromString("--optimize-for-size");
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--no-parallel-scavenge");
  setFlagsFromString("--no-turbofan");
}

/** Pictures take four times as long without it. */
export function allowOptimizing(): void {
  setFlagsFromString("--turbofan");
}
