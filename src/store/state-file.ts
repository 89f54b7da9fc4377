import { emptyState, type State } from "../model/state.ts";
import { seal, unseal } from "./sealed.ts";

export const STATE_FILE = "state.json";

export function formatState(state: State): string {
  return seal("state", { ...state, services: [...state.services] });
}

export function parseState(text: string, file: string): State | undefined {
  const stored = unseal<State>("state", text, file);
  return stored && { ...emptyState(), ...stored, services: new Map(stored.services) };
}
