const NOT_EXECUTABLE = 126;
const NOT_FOUND = 127;
const LONGEST_READ = 4096;

const SHELL = String.raw`^\S*\b(ba|da|a|z)?sh: ((line )?\d+: )?(exec: )?((line )?\d+: )?`;

/** How the runtimes, shells and interpreters say that there is no such program or script. */
const NO_PROGRAM = [
  /executable file (`.*` )?not found/,
  /\bexec: \\?"[^"]*": (stat .*: )?(no such file or directory|permission denied)/i,
  /^exec \S+: (no such file or directory|exec format error)/,
  new RegExp(`${SHELL}[^\\s:]+: (command )?not found$`),
  new RegExp(`${SHELL}[^\\s:]+\\.sh: (Permission denied|No such file or directory)$`),
  new RegExp(`${SHELL}(can't|cannot) open '?[^\\s:]+\\.sh\\b`),
  // Only bash has /dev/tcp.
  new RegExp(`${SHELL}(can't|cannot) (create|open) /dev/tcp/`),
  /^(\S*\/)?(env|timeout): .*No such file or directory$/,
  /^\S+: error while loading shared libraries/,
  /^\S*python\S*: can't open file/,
];
const NO_NODE_SCRIPT = /code: 'MODULE_NOT_FOUND',\s+requireStack: \[\]/;

/**
 * Whether a command failed because its program is missing or cannot be started, which says nothing of the service.
 * The output counts too, since `curl -f URL || exit 1` hides the shell's 127. Only its last line does: in
 * `curl URL || wget URL`, the second program has the say.
 */
export function couldNotRun(exitCode: number, output: string): boolean {
  if (exitCode === 0) return false;
  const end = output.slice(-LONGEST_READ).trim();
  const lastLine = end.slice(end.lastIndexOf("\n") + 1).slice(0, 500);
  // The engine also gives 126 where a container has no room for another process, which is the service's fault.
  const isRefusedByShell = exitCode === NOT_EXECUTABLE && !end.includes("OCI runtime");
  return (
    exitCode === NOT_FOUND ||
    isRefusedByShell ||
    NO_PROGRAM.some((words) => words.test(lastLine)) ||
    NO_NODE_SCRIPT.test(end)
  );
}

/** Where a shell command throws its errors away: the programs of which it needs at least one. */
export function silencedPrograms([shell = "", option, script = ""]: string[]): string[] {
  if (!/^(\S*\/)?(ba)?sh$/.test(shell) || option !== "-c" || !/[2&]>/.test(script)) return [];
  const programs = script.split("||").map((choice) => /^\s*([\w./-]+)(?:\s|$)/.exec(choice)?.[1]);
  if (programs.includes(undefined)) return [];
  return programs.flatMap((program) => (!program || /^(exit|false)$/.test(program) ? [] : [program]));
}
