import { basename, isAbsolute, join } from "node:path";
import type { Secret } from "../model/policy.ts";
import { secretsInEnvironment } from "../model/secrets.ts";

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
  { name: /^(?:python|pypy)[\d.]*$/, inline: /^-[a-zA-Z]{0,3}[cm]$|^-m./, valued: /^-[WX]$/ },
  {
    name: /^(?:node|nodejs|tsx|ts-node|bun|deno)$/,
    inline: /^(?:-p|-e|-pe|--eval|--print)(?:=|$)/,
    valued: /^(?:-r|--require|--import|--loader|--env-file)$/,
  },
  { name: /^(?:perl|ruby|lua|Rscript)[\d.]*$/, inline: /^-[a-z]{0,4}[eE]$/, valued: /^-[Ir]$/ },
  { name: /^php[\d.]*$/, inline: /^-[rS]$/, valued: /^-[dc]$/ },
];

/** Programs that only start another, and their options that take a value. */
const LAUNCHERS = new Map(
  Object.entries({
    env: /^-[uC]$/,
    sudo: /^-[ugD]$/,
    nice: /^-n$/,
    ionice: /^-[cn]$/,
    timeout: /^-[sk]$/,
    stdbuf: /^-[ioe]$/,
    time: /^-[fo]$/,
    nohup: /^$/,
    setsid: /^$/,
    exec: /^$/,
    busybox: /^$/,
    npx: /^(?:-p|--package)$/,
    flock: /^-[wE]$/,
    uv: /^--(?:with|python|project)$/,
    poetry: /^-C$/,
    pipenv: /^$/,
  }),
);

export function invocationOf([program = "", ...args]: string[]): Invocation {
  const name = basename(program);
  const launcher = LAUNCHERS.get(name);
  if (launcher) {
    const isOwn = (arg: string, at: number): boolean =>
      /^-|^\w+=|^[\d.]+[smhd]?$/.test(arg) || launcher.test(args[at - 1] ?? "-");
    const start = args.findIndex((arg, at) => !isOwn(arg, at));
    // flock's first operand is its lock, and that of the others is `run`.
    const rest = args.slice(start + Number(["flock", "uv", "poetry", "pipenv"].includes(name)));
    if (start >= 0 && rest.length > 0)
      return invocationOf(rest[0]?.startsWith("-") ? [rest[0] === "-c" ? "sh" : "env", ...rest] : rest);
  }
  const interpreter = INTERPRETERS.find((each) => each.name.test(name));
  if (!interpreter) return { program, interpreted: false };
  for (const [at, arg] of args.entries()) {
    if (interpreter.valued.test(args[at - 1] ?? "")) continue;
    if (arg === "-" || interpreter.inline.test(arg)) {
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
  const unquoted = outer.shellCode?.replace(/"([^"]*)"|'([^']*)'/g, (_, double, single) =>
    String(double ?? single).replace(/[\s;&|]/g, "_"),
  );
  let folder: string | undefined;
  const inner = (unquoted?.split(/[;&|\n]+/) ?? []).map((command) => {
    const [word = "", ...args] = command.trim().split(/\s+/);
    if (word === "cd" && args[0]) folder = isAbsolute(args[0]) ? args[0] : join(folder ?? ".", args[0]);
    return {
      ...invocationOf([".", "source"].includes(word) ? ["sh", ...args] : ["env", word, ...args]),
      folder,
    };
  });
  return [outer, ...inner];
}

/** A command without its arguments, which may hold secrets of any shape. */
export function describeInvocation({ program, script, inline }: Invocation): string {
  if (script) return `${basename(program)} ${script}`;
  return inline ? `${basename(program)} (inline code)` : program;
}

/** The secrets that a job was handed, and so may print. */
export function secretsOfCommand(argv: string[], env: NodeJS.ProcessEnv): Secret[] {
  const words = argv.flatMap((arg) => arg.split(/[\s"']+/));
  const named = [argv, words].flatMap((list) =>
    list.flatMap((word, at) => {
      const next = list[at + 1] ?? "";
      if (/^(?:-u|--user)$/.test(word)) return [`password=${/:(.*)/.exec(next)?.[1] ?? ""}`];
      if (/^(?:Bearer|Basic)$/.test(word)) return [`token=${next}`];
      if (/^-p\S/.test(word)) return [`password=${word.slice(2)}`];
      if (/^-[\w-]+$|^[\w-]+:$/.test(word)) return [`${word.replaceAll("-", "_").replace(":", "")}=${next}`];
      return [word.replace(/^--key=/, "key="), `url=${word}`];
    }),
  );
  // The shell's two directories only look like passwords.
  const variables = Object.entries(env).filter(([name]) => name !== "PWD" && name !== "OLDPWD");
  return secretsInEnvironment([...named, ...variables.map(([name, value]) => `${name}=${value}`)]);
}
