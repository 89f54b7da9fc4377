import { basename, isAbsolute, join } from "node:path";
import type { Secret } from "../model/policy.ts";
import { secretsOfProgram } from "../model/secrets.ts";

/** What a command line runs. */
export interface Invocation {
  program: string;
  interpreted: boolean;
  /** The interpreter's script file. */
  script?: string;
  /** A shell's command string. */
  shellCode?: string;
  /** It runs code that is no file of its own: `-c`, `-e` or a module. */
  inline?: boolean;
  /** Where a `cd` before it in the same shell string has led. */
  folder?: string;
}

interface Interpreter {
  name: RegExp;
  inline: RegExp;
  /** Options and subcommands that are followed by a value. */
  valued: RegExp;
}

const SHELL = /^(?:ba|da|a|z|k|mk|fi)?sh$/;
const INTERPRETERS: Interpreter[] = [
  { name: SHELL, inline: /^-[a-z]*[cs][a-z]*$/, valued: /^(?:[-+][a-z]*[oO]|--rcfile|--init-file)$/ },
  { name: /^(?:python|pypy)[\d.]*$/, inline: /^-[a-zA-Z]{0,3}[cm]$|^-[cm]./, valued: /^-[WX]$/ },
  {
    name: /^(?:node|nodejs|tsx|ts-node|bun|deno)$/,
    inline: /^(?:-p|-e|-pe|--eval|--print)(?:=|$)/,
    valued: /^(?:-r|--require|--import|--loader|--env-file)$/,
  },
  { name: /^(?:perl|ruby|lua|Rscript)[\d.]*$/, inline: /^-[a-z]{0,4}[eE]$|^-e./, valued: /^-[Ir]$/ },
  { name: /^php[\d.]*$/, inline: /^-[rS]$/, valued: /^-[dc]$/ },
];

const NO_OPTION = /^$/;
/** Programs that only start another, and their options that take a value. */
const LAUNCHERS = new Map(
  Object.entries({
    env: /^(?:-[uC]|--unset|--chdir)$/,
    sudo: /^(?:-[ugDp]|--user|--group|--chdir|--prompt)$/,
    nice: /^(?:-n|--adjustment)$/,
    ionice: /^(?:-[cn]|--class|--classdata)$/,
    timeout: /^(?:-[sk]|--signal|--kill-after)$/,
    stdbuf: /^(?:-[ioe]|--input|--output|--error)$/,
    time: /^(?:-[fo]|--format|--output)$/,
    nohup: NO_OPTION,
    setsid: NO_OPTION,
    exec: NO_OPTION,
    busybox: NO_OPTION,
    npx: /^(?:-p|--package)$/,
    flock: /^(?:-[wE]|--wait|--timeout|--conflict-exit-code)$/,
    uv: /^--(?:with|python|project|directory|env-file)$/,
    poetry: /^(?:-C|--directory)$/,
    pipenv: NO_OPTION,
  }),
);
/** Launchers only under their subcommand `run`. */
const RUNNERS = ["uv", "poetry", "pipenv"];
/** What may stand before a command in a shell string. */
const SHELL_KEYWORDS = /^(?:(?:if|then|elif|else|while|until|do|!|\{)\s+|\(\s*)+/;

/** The command that a launcher starts, if it is one and starts any. */
function launchedBy(name: string, args: string[]): string[] | undefined {
  const valued = LAUNCHERS.get(name);
  if (!valued) return undefined;
  const isOwn = (arg: string, at: number): boolean =>
    /^-|^\w+=|^[\d.]+[smhd]?$/.test(arg) || valued.test(args[at - 1] ?? "-");
  const [first, second] = args.flatMap((arg, at) => (isOwn(arg, at) ? [] : [at]));
  if (first === undefined || (RUNNERS.includes(name) && args[first] !== "run")) return undefined;
  if (name === "flock" && args[first + 1] === "-c") return ["sh", ...args.slice(first + 1)];
  // flock's first operand is its lock.
  const start = name === "flock" || RUNNERS.includes(name) ? second : first;
  return start === undefined ? undefined : args.slice(start);
}

export function invocationOf([program = "", ...args]: string[]): Invocation {
  const name = basename(program);
  const launched = launchedBy(name, args);
  if (launched) return invocationOf(launched);
  const interpreter = INTERPRETERS.find((each) => each.name.test(name));
  if (!interpreter) return { program, interpreted: false };
  for (const [at, arg] of args.entries()) {
    if (interpreter.valued.test(args[at - 1] ?? "")) continue;
    if (arg === "-" || (name === "deno" && arg === "eval") || interpreter.inline.test(arg)) {
      const shellCode = SHELL.test(name) && arg.includes("c") ? args[at + 1] : undefined;
      return { program, interpreted: true, inline: true, shellCode };
    }
    const subcommand = arg === "run" && (name === "bun" || name === "deno");
    if (!/^[-+]/.test(arg) && !subcommand) return { program, interpreted: true, script: arg };
  }
  return { program, interpreted: true };
}

/** The invocation itself, then the plain commands of its shell string, as far as words alone tell. */
export function invocationsIn(argv: string[]): Invocation[] {
  const outer = invocationOf(argv);
  let folder: string | undefined;
  const inner = (outer.shellCode ? commandsIn(outer.shellCode) : []).map(([word = "", ...args]) => {
    if (word === "cd" && args[0]) folder = isAbsolute(args[0]) ? args[0] : join(folder ?? ".", args[0]);
    return {
      ...invocationOf([".", "source"].includes(word) ? ["sh", ...args] : ["env", word, ...args]),
      folder,
    };
  });
  return [outer, ...inner];
}

function commandsIn(shellCode: string): string[][] {
  return (
    shellCode
      .replaceAll("\\\n", "")
      .replace(/"([^"]*)"|'([^']*)'/g, (_, double, single) =>
        String(double ?? single).replace(/[\s;&|]/g, "_"),
      )
      // In `2>&1` and `>|`, neither sign ends a command.
      .split(/[;\n]|(?<![<>])[&|]/)
      .map((command) => command.trim().replace(SHELL_KEYWORDS, "").split(/\s+/))
  );
}

/** A command without its arguments, which may hold secrets of any shape. */
export function describeInvocation({ program, script, inline }: Invocation): string {
  if (script) return `${basename(program)} ${script}`;
  return inline ? `${basename(program)} (inline code)` : program;
}

/** The secrets that a job was handed, and so may print. */
export function secretsOfCommand(argv: string[], env: NodeJS.ProcessEnv): Secret[] {
  return secretsOfProgram(
    Object.entries(env).map(([name, value]) => `${name}=${value}`),
    [argv],
  );
}
