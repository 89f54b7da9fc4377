import { oneLine } from "../model/text.ts";

/** Who is at the keyboard, for the audit log. */
export function operator(): string {
  return oneLine(process.env.SUDO_USER || process.env.USER || `uid ${process.getuid?.()}`, 40);
}
