import { HealError } from "../model/error.ts";
import { fingerprint } from "../model/fingerprint.ts";

const VERSION = 1;

/** JSON with a format version and a checksum, which also catches damage that is still valid JSON. */
export function seal(key: string, value: unknown): string {
  const body = JSON.stringify(value);
  return `{"v":${VERSION},"checksum":"${fingerprint(body, 16)}","${key}":${body}}\n`;
}

/** Nothing, for a file that is not exactly what heal wrote. */
export function unseal<T>(key: string, text: string, file: string): T | undefined {
  let stored: Record<string, unknown> | null;
  try {
    stored = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (typeof stored?.v === "number" && stored.v > VERSION) {
    throw new HealError(
      "state-unusable",
      `${file} has format version ${stored.v}, and this heal reads version ${VERSION}.`,
      "Upgrade heal: a later one has used this state directory.",
    );
  }
  const value = stored?.[key];
  return value && stored?.checksum === fingerprint(JSON.stringify(value), 16) ? (value as T) : undefined;
}
