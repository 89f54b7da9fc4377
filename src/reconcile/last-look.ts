import { lookOf } from "../incident/look.ts";
import { remember } from "../incident/service-history.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import type { ServiceReport } from "../model/report.ts";
import type { Incident } from "../model/state.ts";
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

/** Adds the latest look to the outage history. */
export function recordLook(patient: Case, checks: ProbeResult[], incident: Incident | undefined): void {
  const { run, name: service, diagnosis, memory, assessment } = patient;
  const isDeploying = run.loop === "post-deploy" && diagnosis.kind === "starting" && !incident;
  const last = incident?.attempts.at(-1);
  const isCure = last?.outcome === "done" && last.atMs > (incident?.escalatedAtMs ?? 0);
  const look = lookOf({
    ...{ service, diagnosis, memory, checks, nowMs: run.clock.nowMs() },
    containers: assessment.containers,
    events: assessment.snapshot.history.events,
    hold: patient.hold() ?? (isDeploying ? "a deploy is under way" : undefined),
    attempts: incident?.attempts,
    curedBy: isCure ? last.action : undefined,
  });
  run.recordLooks([look]);
}
