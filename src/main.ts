import { runProgram } from "./cli/program.ts";
import { type ErrorCode, HealError } from "./model/error.ts";

const CRASHED = 70;
const EXIT_CODES: Record<ErrorCode, number> = {
  usage: 2,
  "invalid-policy": 2,
  recursion: 2,
  "engine-setting": 2,
  "state-unusable": 2,
  "state-full": 1,
  "state-busy": 3,
  "nothing-to-watch": 3,
  "engine-unreachable": 3,
  "engine-stopped": 3,
  "engine-forbidden": 3,
  "engine-refused": 3,
  "run-overdue": 3,
};

function explain(error: unknown): number {
  const known = error instanceof HealError;
  process.stderr.write(
    `heal: ${known ? error.message : error instanceof Error ? error.stack : String(error)}\n`,
  );
  return known ? EXIT_CODES[error.code] : 3;
}

// Node 24 warns of a call in a bundled library. Nobody can act on that, and cron would mail it at every pass.
process.noDeprecation ||= true;

// A reader that has left, as in `heal log | head`, must not end a repair halfway.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

// Node would exit with 1, which a timer takes for a failure that heal has reported.
process.on("uncaughtException", (error) => {
  explain(error);
  process.exit(CRASHED);
});

async function main(): Promise<void> {
  const exitCode = await runProgram(process.argv.slice(2)).catch(explain);
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))),
  );
  // A connection to a hung engine would otherwise keep the process alive.
  process.exit(exitCode);
}

void main();
