const NOT_EXECUTABLE = 126;
const NOT_FOUND = 127;

/** How the runtimes and shells say that there is no such program. */
const NO_PROGRAM = [
  /executable file (`.*` )?not found/,
  /\bexec: "[^"\n]*": (stat [^\n]*: )?(no such file or directory|permission denied)/i,
  /^exec \S+: (no such file or directory|exec format error)/m,
  /^(\S*\/)?(ba|da|a|z)?sh: ((line )?\d+: )?(exec: )?((line )?\d+: )?[^\s:]+: (command )?not found\s*$/m,
  /^(\S*\/)?(ba|da|a|z)?sh: ((line )?\d+: )?[^\s:]+: Permission denied\s*$/m,
  /^(\S*\/)?bash: (line \d+: )?\.{0,2}\/[^\s:]+: (No such file or directory|cannot execute)/m,
  /^\S+: error while loading shared libraries/m,
];

/**
 * Whether a command failed because its program is missing or cannot be started, which says nothing of the service.
 * The output counts too, since `curl -f URL || exit 1` hides the shell's 127.
 */
export function couldNotRun(exitCode: number, output: string): boolean {
  if (exitCode === 0) return false;
  const start = output.slice(0, 2000);
  return (
    exitCode === NOT_FOUND ||
    (exitCode === NOT_EXECUTABLE && !/resource|memory|space/i.test(start)) ||
    NO_PROGRAM.some((words) => words.test(start))
  );
}
