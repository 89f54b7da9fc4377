import { emptyState } from "../model/state.ts";
import type { StateDirectory } from "../store/directory.ts";
import { MemoryStateStore } from "../store/state-store.ts";
import { systemClock } from "./clock.ts";
import { type Audience, openMessenger } from "./wiring.ts";

/** Tells a person about heal itself where the state, and so the outbox, cannot be used. */
export async function sendStateAlarm(
  audience: Audience,
  directory: StateDirectory,
  text: string,
): Promise<void> {
  const store = new MemoryStateStore(emptyState(), systemClock);
  const { notifier } = openMessenger(audience, directory, { store });
  await notifier.stateAlarm(text);
}
