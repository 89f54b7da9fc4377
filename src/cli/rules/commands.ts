import type { Command } from "commander";
import type { Define } from "../commands.ts";

export function defineLearning(define: Define, program: Command): void {
  define(
    "learn",
    "find what the closed incidents teach",
    async () => (await import("../learn.ts")).learnCommand,
  );
  const rules = program.command("rules").description("what heal has learned, and what a person has signed");
  define("list", "candidates and rules", async () => (await import("./rules.ts")).listCommand, rules);
  define(
    "show <id>",
    "one of them, with its incidents",
    async () => (await import("./rules.ts")).showCommand,
    rules,
  );
  define(
    "approve <id>",
    "examine a ready candidate, and sign it",
    async () => (await import("./approve.ts")).approveCommand,
    rules,
  )
    .requiredOption("--key <file>", "the SSH key to sign with")
    .option("--yes", "confirm without a terminal");
  define(
    "feedback <id> <good|bad>",
    "move its score by one",
    async () => (await import("./rules.ts")).feedbackCommand,
    rules,
  );
  define(
    "reject <id>",
    "never propose this candidate again",
    async () => (await import("./rules.ts")).rejectCommand,
    rules,
  );
  define(
    "revoke <id>",
    "withdraw a signed rule",
    async () => (await import("./rules.ts")).revokeCommand,
    rules,
  );
}
