import type { StateDirectory } from "./directory.ts";
import { seal, unseal } from "./sealed.ts";

const FILE = "samples.json";

/** Samples are evidence that can be gathered again, so a damaged file is simply an empty history. */
export function readSamples<T>(directory: StateDirectory): T | undefined {
  return unseal<T>("series", directory.read(FILE) ?? "", directory.path(FILE));
}

export function writeSamples(directory: StateDirectory, series: object): void {
  directory.write(FILE, seal("series", series));
}
