import { pauseOn } from "../incident/holds.ts";
import { hasGoneQuiet, keepsPace } from "../incident/quiet.ts";
import { isReminderDue } from "../incident/reminders.ts";
import type { LoopName } from "../model/report.ts";
import type { Change, Reminded } from "../model/state.ts";
import { incidentsOf } from "../model/state.ts";
import { formatSpan, MINUTE } from "../model/time.ts";
import { reminderText } from "../notify/wording.ts";
import type { Host, Voice } from "./host.ts";
import { clearTrouble, raiseTrouble } from "./troubles.ts";

/** Repeats what a person has been told and has not mended, at growing intervals. */
export function remind({ notifier, remindAfterMs }: Voice, change: Change): void {
  const { state, nowMs } = change;
  const repeat = (
    subject: Reminded & { id: string },
    toldAtMs: number,
    service: string | null,
    text: () => string,
  ): void => {
    const queued = state.outbox.some(
      ({ message, settled }) => message.incident === subject.id && settled.length === 0,
    );
    if (queued || !isReminderDue(subject, toldAtMs, remindAfterMs, nowMs)) return;
    subject.reminders = { count: (subject.reminders?.count ?? 0) + 1, atMs: nowMs };
    notifier.tell(change, { event: "reminder", incident: subject.id, service, text: text() });
  };
  for (const [service, record] of state.services) {
    // Whoever has paused or stopped it is already looking.
    if (record.last?.state === "held" || pauseOn(service, state, nowMs)) continue;
    for (const incident of incidentsOf(record)) {
      const latest = incident === record.incident ? record.last?.reason : record.advice?.join("; ");
      if (incident.escalatedAtMs)
        repeat(incident, incident.escalatedAtMs, service, () =>
          reminderText(service, incident, latest || undefined, nowMs),
        );
    }
  }
  for (const trouble of pauseOn(undefined, state, nowMs) ? [] : Object.values(state.troubles)) {
    if (trouble && !trouble.deliberate)
      repeat(
        trouble,
        trouble.openedAtMs,
        null,
        () => `Still open after ${formatSpan(nowMs - trouble.openedAtMs)}: ${trouble.reason}`,
      );
  }
}

/** `beganMs` is when this run began: while it held the lock, the others could not run. */
export function noticeQuietLoops(host: Host, change: Change, own: LoopName, beganMs: number): void {
  clearTrouble(host, change, `quiet:${own}`, `The ${own} loop runs again`);
  const heldLong = own === "post-deploy" && change.nowMs - beganMs > 2 * MINUTE;
  const freeSinceMs = Math.max(host.awakeSinceMs, change.state.deployEndedAtMs ?? 0);
  for (const [loop, record] of Object.entries(change.state.loops)) {
    if (loop === own || !keepsPace(record) || !hasGoneQuiet(loop, record, beganMs, freeSinceMs)) continue;
    const silence = formatSpan(change.nowMs - (record.finishedAtMs.at(-1) ?? 0));
    const text = `heal's ${loop} loop has gone quiet: it last finished ${silence} ago.\nNext: heal doctor, or, if it is meant to be off: heal reset --loop ${loop}`;
    raiseTrouble(host, change, `quiet:${loop}`, text);
  }
  if (heldLong) change.state.deployEndedAtMs = change.nowMs;
}
