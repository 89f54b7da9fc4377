import { stripVTControlCharacters } from "node:util";
import { type Context, createContext, Script } from "node:vm";
import type { LogLine } from "../docker/log-lines.ts";
import type { LogsCheck } from "../model/check.ts";
import type { Container } from "../model/container.ts";
import { counted } from "../model/text.ts";
import { formatSpan, isWithin, MINUTE, SECOND } from "../model/time.ts";
import type { CheckOptions, CheckTools, Finding } from "./check.ts";
import { ProbeMemory } from "./memory.ts";

const SEARCH_LIMIT_MS = 250;
/** A pattern that ran into the limit would stall every other check if it were tried at each probe. */
const PAUSE_AFTER_SLOW_MS = 5 * MINUTE;

/** How far one check has read the log of one run of a container, so that each line is searched once. */
interface Progress {
  fromMs: number;
  untilMs: number;
  /** The latest matches: no more than it takes to fail. */
  matchesAtMs: number[];
}

const progressOf = new ProbeMemory<Progress>();
const slowAtMs = new ProbeMemory<number>();

export async function probeLogs(
  { matches, times, withinMs }: LogsCheck,
  container: Container,
  { inventory, clock }: CheckTools,
  { sinceMs = 0 }: CheckOptions,
): Promise<Finding> {
  const pattern = new RegExp(matches.source, matches.flags);
  const found = (verdict: Finding["verdict"], detail: string): Finding => ({
    verdict,
    stage: "response",
    detail: `the log of ${container.name} ${detail}`,
  });
  const tooSlow = found("unknown", `was not searched: ${pattern} takes too long, so make it simpler`);
  const nowMs = clock.nowMs();
  if (isWithin(PAUSE_AFTER_SLOW_MS, slowAtMs.get(`${pattern}`), nowMs)) return tooSlow;

  const fromMs = Math.max(nowMs - withinMs, container.startedAtMs ?? 0, sinceMs);
  const key = `${container.run} ${pattern} ${times} ${withinMs}`;
  const known = progressOf.get(key);
  const before =
    known && known.fromMs <= fromMs && known.untilMs <= nowMs + SECOND
      ? known
      : { untilMs: fromMs, matchesAtMs: [] };
  const lines = await inventory.logLines(container, Math.max(before.untilMs, fromMs));
  if (!lines) return found("unknown", "cannot be read: its log driver keeps none");
  const matched = search(pattern, lines);
  if (!matched) {
    slowAtMs.set(`${pattern}`, nowMs);
    return tooSlow;
  }
  const matchesAtMs = [...before.matchesAtMs, ...matched.map(({ atMs }) => atMs)]
    .filter((atMs) => atMs > fromMs)
    .slice(-times);
  const untilMs = lines.reduce((latest, { atMs }) => Math.max(latest, atMs), before.untilMs);
  progressOf.set(key, { fromMs, untilMs, matchesAtMs });

  const count = `${counted(matchesAtMs.length, "line")} matching ${pattern} within ${formatSpan(withinMs)}`;
  return matchesAtMs.length < times
    ? found("pass", `shows ${count}`)
    : found("fail", `shows at least ${count}`);
}

let searcher: { script: Script; context: Context } | undefined;

/** Unset if it takes too long. Only a script's timeout can interrupt a regular expression. */
function search(pattern: RegExp, lines: LogLine[]): LogLine[] | undefined {
  if (lines.length === 0) return [];
  searcher ??= { script: new Script("work()"), context: createContext() };
  const { script, context } = searcher;
  context.work = (): LogLine[] => lines.filter(({ text }) => pattern.test(stripVTControlCharacters(text)));
  try {
    return script.runInContext(context, { timeout: SEARCH_LIMIT_MS });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return undefined;
  } finally {
    context.work = undefined;
  }
}
