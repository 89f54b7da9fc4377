import type { StateDirectory } from "./directory.ts";
import { readSealed, seal } from "./sealed.ts";

export const SAMPLES_FILE = "samples.json";

/** Samples are evidence that can be gathered again, so a damaged file is simply an empty history. */
export function readSamples<T>(directory: StateDirectory): T | undefined {
  return readSealed<T>(directory, SAMPLES_FILE, "series");
}

export function writeSamples(directory: StateDirectory, series: object): void {
  directory.write(SAMPLES_FILE, seal("series", series));
}
