import { HealError } from "../model/error.ts";
import { fingerprint } from "../model/fingerprint.ts";
import type { StateDirectory } from "./directory.ts";

const CHECKSUM_LENGTH = 16;
const SEAL_LENGTH = '{"v":1,"checksum":"'.length + CHECKSUM_LENGTH;

/** JSON with a format version and a checksum, which also catches damage that is still valid JSON. */
export function seal(key: string, value: unknown, version = 1): string {
  const body = JSON.stringify(value);
  return `{"v":${version},"checksum":"${fingerprint(body, CHECKSUM_LENGTH)}","${key}":${body}}\n`;
}

/** The start of a sealed text, up to the end of its checksum. */
export function sealOf(text: string): string {
  return text.slice(0, SEAL_LENGTH);
}

/** Nothing, for a file that is not exactly what heal wrote. */
export function unseal<T>(key: string, text: string, file: string, version = 1): T | undefined {
  let stored: Record<string, unknown> | null;
  try {
    stored = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (typeof stored?.v === "number" && stored.v > version) {
    throw new HealError(
      "state-unusable",
      `${file} has format version ${stored.v}, and this heal reads version ${version}.`,
      "Upgrade heal: a later one has used this state directory.",
    );
  }
  const value = stored?.[key];
  return value && stored?.checksum === fingerprint(JSON.stringify(value), CHECKSUM_LENGTH)
    ? (value as T)
    : undefined;
}

/** Nothing, for a file that is missing too. */
export function readSealed<T>(directory: StateDirectory, file: string, key: string): T | undefined {
  return unseal<T>(key, directory.read(file) ?? "", directory.path(file));
}
