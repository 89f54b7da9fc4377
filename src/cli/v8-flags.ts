import { setFlagsFromString } from "node:v8";

/**
 * undici's HTTP parser is WebAssembly, and optimizing it would cost every run 80 ms and 35 MB. Call this
 * just before the first request: after any change of flags, Node compiles its own modules without its cache.
 */
export function keepWasmLean(): void {
  setFlagsFromString("--no-wasm-dynamic-tiering");
  setFlagsFromString("--no-wasm-tier-up");
}

/** A burst of events would otherwise grow the young generation, and the daemon would keep that memory. */
export function keepHeapLean(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}
