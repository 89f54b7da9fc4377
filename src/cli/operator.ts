import type { Policy } from "../model/policy.ts";
import { scrubberOf } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";

/** Who is at the keyboard, for the audit log. */
export function operator(): string {
  return oneLine(process.env.SUDO_USER || process.env.USER || `uid ${process.getuid?.()}`, 40);
}

/** What that person typed, fit to be stored, shown on the board and sent. */
export function remarkOf(text: string, policy: Policy | undefined, maxLength?: number): string {
  return oneLine(scrubberOf(policy?.secrets ?? [])(text), maxLength);
}
