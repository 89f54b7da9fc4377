import { Command, CommanderError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { HealError } from "../model/error.ts";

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
    .showHelpAfterError("Run `heal --help` for the commands and options.")
    .exitOverride();

  type Handler<Options> = (options: Options, operands: string[]) => number | Promise<number>;
  const define = <Options>(
    usage: string,
    summary: string,
    load: () => Promise<Handler<Options>>,
    isDefault = false,
  ): Command => {
    const command = program.command(usage, { isDefault }).description(summary);
    return command.action(async () => {
      exitCode = await (await load())(command.optsWithGlobals() as Options, command.args);
    });
  };

  define(
    "watch",
    "one watchdog pass (the default command)",
    async () => (await import("./watch.ts")).watchCommand,
    true,
  )
    .allowExcessArguments()
    .hook("preAction", ({ args: [word] }) => refuseUnknownCommand(word, program));
  define(
    "init",
    "print a policy for the containers that run now",
    async () => (await import("./init.ts")).initCommand,
  );
  define(
    "status",
    "services, incidents and the last runs",
    async () => (await import("./status.ts")).statusCommand,
  );
  define(
    "pause [services...]",
    "keep heal away for a while",
    async () => (await import("./pause.ts")).pauseCommand,
  )
    .requiredOption("--for <duration>", "how long, such as 30m")
    .option("--reason <text>", "why, for whoever reads the status");
  define("resume [services...]", "end a pause", async () => (await import("./pause.ts")).resumeCommand);
  define(
    "reset <service>",
    "clear a service's budgets and let repairs start again",
    async () => (await import("./reset.ts")).resetCommand,
  );
  define("log [service]", "the audit log", async () => (await import("./log.ts")).logCommand)
    .option("-n, --lines <count>", "how many of the newest entries (default: 100; all with --json)")
    .option("-f, --follow", "keep printing new entries")
    .option("--verify", "check that no entry was edited, removed or reordered");
  program.helpCommand(true);

  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? 0 : 2;
  }
  return exitCode;
}

/** A misspelt command would otherwise run the default one, and repair things. */
async function refuseUnknownCommand(word: string | undefined, program: Command): Promise<void> {
  if (word === undefined) return;
  const { closest, distance } = await import("fastest-levenshtein");
  const guess = closest(
    word,
    program.commands.map((command) => command.name()),
  );
  const cure =
    distance(word, guess) <= 2 ? `Did you mean \`heal ${guess}\`?` : "Run `heal --help` for the commands.";
  throw new HealError("usage", `"${word}" is not a command, and a watchdog pass takes no arguments.`, cure);
}
