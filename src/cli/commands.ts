import type { Command, OptionValues } from "commander";
import { addBoardOptions } from "./board/options.ts";
import { defineJobs } from "./job/commands.ts";
import { defineLearning } from "./rules/commands.ts";
import { defineSetup } from "./setup-commands.ts";

/** Gives the exit code. `rest` is what follows `--`. */
type Handler<Options> = (options: Options, operands: string[], rest: string[]) => number | Promise<number>;

export type Define = <Options extends OptionValues>(
  usage: string,
  summary: string,
  load: () => Promise<Handler<Options>>,
  parent?: Command,
) => Command;

export function defineCommands(define: Define, program: Command): void {
  defineLoops(define);
  defineControls(define);
  defineReleases(define);
  defineLearning(define, program);
  defineJobs(define, program);
  defineSetup(define);
}

function defineLoops(define: Define): void {
  define(
    "watch",
    "one watchdog pass (the default command)",
    async () => (await import("./watch.ts")).watchCommand,
  ).allowExcessArguments();
  define(
    "smart",
    "one slow pass over what is up but degraded",
    async () => (await import("./smart.ts")).smartCommand,
  );
  const daemon = define(
    "daemon",
    "all loops in one process, woken by the engine's events",
    async () => (await import("./daemon.ts")).daemonCommand,
  )
    .option("--interval <duration>", "the time between whole passes (default: 30s)")
    .option("--smart-interval <duration>", "the time between slow passes", "15m")
    .option("--board", "serve the live board too");
  addBoardOptions(daemon);
  const deploys = [
    define(
      "post-deploy [services...]",
      "check a deploy, with three repairs at most",
      async () => (await import("./deploy/deploy.ts")).postDeployCommand,
    ),
    define(
      "deploy [services...]",
      "run a deploy command, then check it",
      async () => (await import("./deploy/deploy.ts")).deployCommand,
    ).usage("[options] [services...] -- command..."),
  ];
  const trial = define(
    "trial <service>",
    "run the next release beside the live one, with no traffic, and check it",
    async () => (await import("./trial.ts")).trialCommand,
  ).option("--image <image>", "try this image in place of the configured one");
  for (const command of [...deploys, trial]) {
    command
      .option("--report <dir>", "write index.html there, with each iteration and its pictures")
      .option(
        "--wait <duration>",
        "how long to wait for another run on these services (default: limits.run)",
      );
  }
}

function defineReleases(define: Define): void {
  const releases = define(
    "releases [service]",
    "known-good and rejected releases",
    async () => (await import("./service/releases.ts")).releasesCommand,
  );
  define(
    "accept [service]",
    "mark the running release known-good, also one that was rejected",
    async () => (await import("./service/accept.ts")).acceptCommand,
    releases,
  ).usage("[options] service");
  define(
    "rollback [service]",
    "go back to an earlier known-good release now",
    async () => (await import("./service/rollback.ts")).rollbackCommand,
  )
    .usage("[options] service")
    .option("--to <id>", "a release from `heal releases` (default: the newest other known-good one)")
    .option("--wait <duration>", "how long to wait for a repair or deploy of it (default: limits.run)");
}

function defineControls(define: Define): void {
  define(
    "init",
    "print a policy for the containers that run now",
    async () => (await import("./init.ts")).initCommand,
  );
  define(
    "status [service]",
    "services, incidents and the last runs, or one service in full",
    async () => (await import("./status.ts")).statusCommand,
  ).option("--prometheus", "print metrics, for the textfile collector");
  define(
    "explain [service]",
    "look at a service now: what heal sees, would do, and may not do",
    async () => (await import("./service/explain.ts")).explainCommand,
  ).usage("[options] service");
  define(
    "ack [service]",
    "you are on it: no reminders; repairs and the all-clear go on",
    async () => (await import("./service/ack.ts")).ackCommand,
  )
    .usage("[options] service")
    .option("--for <duration>", "how long", "4h")
    .option("--note <text>", "what you are doing, for whoever reads the status");
  addBoardOptions(
    define(
      "board",
      "serve the live page and /metrics",
      async () => (await import("./board/board.ts")).boardCommand,
    ),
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
    "reset [service]",
    "clear a service's budgets and let repairs start again",
    async () => (await import("./reset.ts")).resetCommand,
  )
    .option("--note <text>", "what you did, for heal to learn from and to quote")
    .option("--loop <name>", "instead, stop expecting a loop that has been switched off");
  define(
    "report",
    "the digest of what broke, was healed and is waiting",
    async () => (await import("./report.ts")).reportCommand,
  )
    .option("--since <duration>", "how far back", "24h")
    .option("--send", "send it through the channels too");
  define(
    "uptime [service]",
    "availability and outages",
    async () => (await import("./uptime.ts")).uptimeCommand,
  ).option("--since <duration>", "how far back, 90d at most", "7d");
  define(
    "recall [text...]",
    "search incidents, notes, rules and runbooks",
    async () => (await import("./recall.ts")).recallCommand,
  )
    .usage("[options] [--] text...")
    .option("-n, --count <count>", "how many hits", "5");
  define("log [service]", "the audit log", async () => (await import("./log.ts")).logCommand)
    .option(
      "-n, --lines <count>",
      "how many of the newest entries (default: 100; all with --json or --since)",
    )
    .option("--since <duration>", "how far back, such as 12h")
    .option("--all", "also the passes that did nothing")
    .option("-f, --follow", "keep printing new entries")
    .option("--verify", "check that no entry was edited, removed or reordered")
    .option("--head <seq:hash>", "with --verify: also check the audit head from a message");
}
