import { Command, CommanderError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { HealError } from "../model/error.ts";
import { type Define, defineCommands } from "./commands.ts";
import { helpNotes } from "./help.ts";
import { nearMissCure } from "./near-misses.ts";

const FREE_TEXT = ["reason", "note"];

/** Parses the command line and runs the command. Each command's code is loaded only when it is used. */
export async function runProgram(args: string[]): Promise<number> {
  let exitCode = 0;
  const program = new Command("heal")
    .description("Keeps the services on a Docker host up, and knows when to stop and wake a person.")
    .version(manifest.version)
    .option("--dry-run", "show what would be done and why; change nothing")
    .option("--json", "print the result as JSON")
    .option("--quiet", "print only when something is wrong or was done")
    .addOption(
      new Option("--policy <file>", "the policy (default: ./heal.yml, then /etc/heal/heal.yml)").env(
        "HEAL_POLICY",
      ),
    )
    .addOption(
      new Option("--state-dir <dir>", "where the lock, the state and the audit log are").env(
        "HEAL_STATE_DIR",
      ),
    )
    .configureHelp({ showGlobalOptions: true })
    .addHelpText("afterAll", helpNotes)
    .showHelpAfterError("Run `heal --help` for the commands and options.")
    .exitOverride();

  // What follows `--` is another program's, whatever it looks like.
  const split = args.includes("--") ? args.indexOf("--") : args.length;
  const rest = args.slice(split + 1);
  const define: Define = (usage, summary, load, parent = program) => {
    const command = parent.command(usage, { isDefault: usage === "watch" }).description(summary);
    return command.action(async () => {
      if (command.name() === "watch") refuseUnknownCommand(command.args[0], program);
      refuseEmptyOptions(command);
      if (rest.length > 0 && !/--[ \]]/.test(command.usage())) {
        throw new HealError(
          "usage",
          `\`heal ${command.name()}\` takes no command after \`--\`.`,
          "Did you mean `heal deploy -- COMMAND`?",
        );
      }
      exitCode = await (await load())(command.optsWithGlobals(), command.args, rest);
    });
  };
  defineCommands(define, program);
  program.helpCommand(true);

  try {
    await program.parseAsync(args.slice(0, split), { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? 0 : 2;
  }
  return exitCode;
}

/** A misspelt command would otherwise run the default one, and repair things. */
function refuseUnknownCommand(word: string | undefined, program: Command): void {
  if (word === undefined) return;
  const cure = nearMissCure(
    word,
    program.commands.map((command) => command.name()),
  );
  throw new HealError("usage", `"${word}" is not a command, and a watchdog pass takes no arguments.`, cure);
}

/** With `--policy "$UNSET"`, going on would mean another policy, and with `--head "$UNSET"` no check. */
function refuseEmptyOptions(command: Command): void {
  for (const [key, value] of Object.entries(command.optsWithGlobals())) {
    if (value !== "" || FREE_TEXT.includes(key) || command.getOptionValueSourceWithGlobals(key) !== "cli")
      continue;
    const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    throw new HealError(
      "usage",
      `${flag} is empty.`,
      "Give it a value, or leave it out. Is a shell variable unset?",
    );
  }
}
