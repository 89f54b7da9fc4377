import type { TrialEntry } from "../model/trial.ts";
import type { Run } from "./run.ts";

/** Removes a trial, and then its journal entry. Where the engine fails, the entry stays for the next run. */
export async function removeTrial(
  { gate, records, ports }: Run,
  { name, service }: TrialEntry,
  reason: string,
): Promise<void> {
  const outcome = await gate?.perform({ kind: "remove-trial", trial: name }, { reason });
  if (outcome?.outcome !== "done") {
    if (outcome) ports.log.warn(`The trial of ${service} is still there: ${outcome.detail}`);
    return;
  }
  await records.write(({ state }) => {
    state.trials = state.trials?.filter((each) => each.name !== name);
  });
}

/** Removes the trials of runs that have ended without doing so. */
export async function removeStrayTrials(run: Run): Promise<void> {
  const { store, leases } = run.ports;
  for (const entry of store.read().trials ?? []) {
    if (!leases.holder(entry.lease))
      await removeTrial(run, entry, `the run that began this trial of ${entry.service} is gone`);
  }
}
