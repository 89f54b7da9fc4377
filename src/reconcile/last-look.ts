import { remember } from "../incident/service-history.ts";
import type { ServiceReport } from "../model/report.ts";
import { type Change, editRecord } from "../model/state.ts";
import { withPulse } from "../trends/pulse.ts";
import type { Case } from "./case.ts";

/** Saves what the run saw and concluded, for the next run and for `status`. */
export function saveLastLooks(change: Change, patients: Case[], reports: ServiceReport[]): void {
  for (const [index, { name, memory, run, firstProbes = [] }] of patients.entries()) {
    const { state, reason } = reports[index] as ServiceReport;
    const record = editRecord(change.state, name);
    // A service that is being deployed or mended by hand says nothing of its usual self.
    if (run.loop === "watch" && state !== "held" && state !== "starting")
      record.pulse = withPulse(record, firstProbes, memory, state);
    remember(change, name, memory);
    record.last = { state, reason, atMs: change.nowMs, policyFile: run.policy.file };
  }
}
