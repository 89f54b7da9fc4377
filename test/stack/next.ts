/** A command begins the advice, follows a colon or a semicolon, or stands in backticks or brackets. */
const COMMAND = /(?<=: |; |`|\()(?:docker|heal|df|journalctl) [^,;`)]+/g;

/** The commands on a message's `Next:` lines, in the order in which a person would run them. */
export function nextCommands(text: string): string[] {
  return text.split("\n").flatMap((line) => (line.startsWith("Next: ") ? (line.match(COMMAND) ?? []) : []));
}
