import { pauseOn } from "../incident/holds.ts";
import { mapIncidents } from "../incident/life-cycle.ts";
import { hasGoneQuiet, keepsPace } from "../incident/quiet.ts";
import { isReminderDue } from "../incident/reminders.ts";
import { reminderText } from "../incident/wording.ts";
import type { Incident } from "../model/incident.ts";
import type { LoopName } from "../model/report.ts";
import { type Change, editRecord, incidentsOf } from "../model/state.ts";
import { formatSpan } from "../model/time.ts";
import type { Messenger, Ports } from "./ports.ts";
import { clearTrouble, raiseTrouble } from "./troubles.ts";

/** Repeats what a person has been told and has not mended, at growing intervals. */
export function remind({ notifier, remindAfterMs }: Messenger, change: Change): void {
  const { state, nowMs } = change;
  const queued = new Set(
    state.outbox.filter(({ settled }) => settled.length === 0).map(({ message }) => message.incident),
  );
  const isDue = (incident: Incident): boolean => {
    const { id, escalatedAtMs, ack, soundSinceMs, deliberate } = incident;
    if (!escalatedAtMs || queued.has(id) || soundSinceMs || deliberate || nowMs < (ack?.untilMs ?? 0))
      return false;
    return isReminderDue(incident, escalatedAtMs, remindAfterMs, nowMs);
  };
  const repeat = (incident: Incident, service: string | null, text: string): Incident => {
    notifier.tell(change, { event: "reminder", incident: incident.id, service, text });
    return { ...incident, reminders: { count: (incident.reminders?.count ?? 0) + 1, atMs: nowMs } };
  };

  for (const [service, record] of state.services) {
    // Whoever has paused or stopped it is already looking.
    if (!incidentsOf(record).some(isDue) || record.last?.state === "held" || pauseOn(service, state, nowMs))
      continue;
    const reminded = mapIncidents(record, (incident) => {
      const latest = incident === record.incident ? record.last?.reason : record.advice?.join("; ");
      return isDue(incident)
        ? repeat(incident, service, reminderText(service, incident, latest || undefined, nowMs))
        : incident;
    });
    editRecord(state, service, reminded);
  }
  for (const [kind, trouble] of pauseOn(undefined, state, nowMs) ? [] : Object.entries(state.troubles)) {
    if (isDue(trouble))
      state.troubles[kind] = repeat(
        trouble,
        null,
        `Still open after ${formatSpan(nowMs - trouble.openedAtMs)}: ${trouble.reason}`,
      );
  }
}

/** `running` names the other loops that are at work now. */
export function noticeQuietLoops(
  ports: Pick<Ports, "notifier" | "awakeSinceMs">,
  change: Change,
  own: LoopName,
  beganMs: number,
  running: string[] = [],
): void {
  clearTrouble(ports, change, `quiet:${own}`, `The ${own} loop runs again`);
  for (const [loop, record] of Object.entries(change.state.loops)) {
    if (loop === own || running.includes(loop) || !keepsPace(record)) continue;
    if (!hasGoneQuiet(loop, record, beganMs, ports.awakeSinceMs)) continue;
    const silence = formatSpan(change.nowMs - (record.finishedAtMs.at(-1) ?? 0));
    const text = `heal's ${loop} loop has gone quiet: it last finished ${silence} ago.\nNext: heal doctor, or, if it is meant to be off: heal reset --loop ${loop}`;
    raiseTrouble(ports, change, `quiet:${loop}`, text);
  }
}
