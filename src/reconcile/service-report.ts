import type { Wait } from "../incident/dependencies.ts";
import type { Escalation } from "../incident/plan.ts";
import type { ServiceReport } from "../model/report.ts";
import { formatSpan } from "../model/time.ts";
import type { Case } from "./case.ts";

/** Where a service stands at the end of a run. */
export function reportOf(patient: Case, ending?: Wait | Escalation, caveat?: string): ServiceReport {
  const report = { ...standingOf(patient, ending), conditions: patient.conditions };
  return caveat && report.state === "healthy" ? { ...report, state: "degraded", reason: caveat } : report;
}

function standingOf(patient: Case, ending: Wait | Escalation | undefined): ServiceReport {
  const { name, actions, diagnosis } = patient;
  const { reason } = diagnosis;
  const hold = patient.hold();
  if (hold) {
    return {
      name,
      actions,
      state: "held",
      reason: diagnosis.kind === "healthy" ? hold : `${hold} (${reason})`,
    };
  }
  if (ending?.kind === "wait")
    return { name, actions, state: ending.state, reason: `${reason}; ${ending.reason}` };
  switch (diagnosis.kind) {
    case "healthy":
      if (patient.standsIn) {
        const cause = patient.repairedFor ?? patient.found.incident?.reason ?? reason;
        return {
          name,
          actions,
          state: "emergency",
          reason: `a known-good release stands in: ${cause}`,
          stop: "needs-human",
        };
      }
      return patient.acted
        ? { name, actions, state: "healed", reason: patient.repairedFor ?? reason }
        : { name, actions, state: diagnosis.partly ? "held" : "healthy", reason };
    case "suspect": {
      const left = formatSpan(diagnosis.untilMs - patient.run.clock.nowMs());
      return { name, actions, state: "degraded", reason: `${reason}; tolerated for ${left} more` };
    }
    case "failing":
      return ending
        ? {
            name,
            actions,
            state: "failing",
            reason: `${reason}; stopped because ${ending.reason}`,
            stop: ending.stop,
          }
        : { name, actions, state: "failing", reason };
    case "unknown":
      return { name, actions, state: "unknown", reason, stop: "unverified" };
    default:
      return { name, actions, state: diagnosis.kind, reason };
  }
}
