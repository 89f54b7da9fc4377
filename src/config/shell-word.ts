/** Text as one word of a shell command, such as a path in a cure that a person will paste. */
export function shellWord(text: string): string {
  return /^[\w@=:,./+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
