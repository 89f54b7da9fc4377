import type { Incident } from "../model/incident.ts";
import { DAY, MINUTE } from "../model/time.ts";

export const DEFAULT_REMIND_AFTER_MS = 30 * MINUTE;

/** Each wait is twice the last, up to a day. */
export function isReminderDue(
  { reminders }: Pick<Incident, "reminders">,
  toldAtMs: number,
  firstMs: number,
  nowMs: number,
): boolean {
  return (
    nowMs - Math.max(toldAtMs, reminders?.atMs ?? 0) >= Math.min(firstMs * 2 ** (reminders?.count ?? 0), DAY)
  );
}
