import { createHash } from "node:crypto";
import { HealError } from "../model/error.ts";
import { emptyState, type State } from "../model/state.ts";

export const STATE_FILE = "state.json";
const VERSION = 1;

export function formatState(state: State): string {
  const body = JSON.stringify({ ...state, services: [...state.services] });
  return `{"v":${VERSION},"checksum":"${checksumOf(body)}","state":${body}}\n`;
}

/** Nothing, for a file that is not exactly what heal wrote. The checksum also catches damage that is valid JSON. */
export function parseState(text: string, file: string): State | undefined {
  let stored: { v?: unknown; checksum?: unknown; state?: State } | null;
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
  if (!stored?.state || stored.checksum !== checksumOf(JSON.stringify(stored.state))) return undefined;
  return { ...emptyState(), ...stored.state, services: new Map(stored.state.services) };
}

function checksumOf(body: string): string {
  return createHash("sha256").update(body).digest("hex").slice(0, 16);
}
