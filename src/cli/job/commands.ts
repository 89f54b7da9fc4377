import type { Command } from "commander";
import type { Define } from "../commands.ts";

export function defineJobs(define: Define, program: Command): void {
  const job = program.command("job").description("long-running jobs under watch");
  define("run", "run a command with a time limit", async () => (await import("./run.ts")).jobRunCommand, job)
    .usage("--name <name> --limit <duration> [options] -- command...")
    .allowExcessArguments()
    .requiredOption("--name <name>", "only one job of a name runs at a time")
    .requiredOption("--limit <duration>", "when its whole process group is ended, such as 45m")
    .option("--stall <duration>", "how long it may go without progress", "15m")
    .option("--end-when-stuck", "let the smart pass end it when it is stuck")
    .option("--progress-file <path>", "a file that grows while it progresses")
    .option("--progress-url <url>", "where a counter of its work can be read")
    .option("--progress-metric <name>", "the counter is this Prometheus metric")
    .option("--progress-json <path>", "the counter is this JSON field, such as items.done");
  define(
    "list",
    "what runs, and how earlier jobs ended",
    async () => (await import("./list.ts")).jobListCommand,
    job,
  );
}
