import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Observation } from "../../src/checks/page/observation.ts";
import { checkPages } from "../../src/checks/page/page.ts";
import type { PageCheck, PageResult } from "../../src/model/page.ts";
import { scrubberOf } from "../../src/model/secrets.ts";
import { checkOf } from "../../test/fixtures/pages/site.ts";
import { type Figure, figure } from "../figure.ts";
import { HELD_OUT } from "./held-out.ts";
import { startProxy } from "./proxy.ts";
import { type Application, INSTALLED, Servers } from "./servers.ts";
import { cdn, type State, statesOf } from "./states.ts";
import { TUNING } from "./tuning.ts";

const SEEN = join(INSTALLED, "seen");

interface Outcome {
  state: State;
  result: PageResult;
  /** From the browser's start to its end, for a state that was checked alone. */
  seconds?: number;
}

/** HEAL_PAGES is a pattern for the applications to run, and HEAL_PAGES_STATES one for the states. */
export async function benchPages(): Promise<Figure[]> {
  const chosen = new RegExp(process.env.HEAL_PAGES ?? "");
  const figures: Figure[] = [];
  for (const [set, applications] of Object.entries({ "tuned on": TUNING, "held out": HELD_OUT })) {
    const outcomes: Outcome[] = [];
    for (const [turn, application] of applications.entries())
      if (chosen.test(application.name)) outcomes.push(...(await run(application, turn)));
    if (outcomes.length > 0) figures.push(...figuresOf(set, outcomes));
  }
  return figures;
}

function figuresOf(set: string, outcomes: Outcome[]): Figure[] {
  const broken = outcomes.filter(({ state }) => state.broken);
  const sound = outcomes.filter(({ state }) => !state.broken);
  const missed = broken.filter(isWrong).length;
  const seconds = outcomes.flatMap((each) => each.seconds ?? []).sort((a, b) => a - b);
  return [
    figure(`${set}: broken states missed`, missed, `of ${broken.length}`, Math.floor(0.03 * broken.length)),
    figure(`${set}: sound states not passed`, sound.filter(isWrong).length, `of ${sound.length}`, 0),
    ...(seconds.length > 0
      ? [
          figure(
            `${set}: a sound page with browser start, median`,
            seconds[seconds.length >> 1] ?? 0,
            "s",
            3,
          ),
          figure(`${set}: a sound page with browser start, slowest`, seconds.at(-1) ?? 0, "s", 3),
        ]
      : []),
  ];
}

/** An unknown verdict is wrong either way. */
function isWrong({ state, result }: Outcome): boolean {
  return result.verdict !== (state.broken ? "fail" : "pass");
}

async function run(application: Application, turn: number): Promise<Outcome[]> {
  const servers = new Servers();
  const proxies: { close(): void }[] = [];
  try {
    const port = await application.start(servers);
    const files = await startProxy(port, cdn);
    proxies.push(files);
    const checks = new Map<State, PageCheck>();
    for (const state of wanted(statesOf(application, turn, servers, `http://127.0.0.1:${files.port}`))) {
      const proxy = await startProxy(
        (await state.start?.(servers)) ?? port,
        state.tamper ?? (async () => undefined),
      );
      proxies.push(proxy);
      const url = `http://127.0.0.1:${proxy.port}${state.path ?? application.path ?? "/"}`;
      checks.set(state, checkOf(url, { viewport: { width: 1280, height: 720 } }));
    }
    return await judgeInOrder(application.name, checks);
  } finally {
    for (const proxy of proxies) proxy.close();
    servers.stop();
  }
}

function wanted(states: State[]): State[] {
  const chosen = new RegExp(process.env.HEAL_PAGES_STATES ?? "");
  const isWanted = ({ name }: State): boolean =>
    chosen.test(name) || states.some((other) => other.after === name && isWanted(other));
  return states.filter(isWanted);
}

/** Each state is judged after its known-good release, with the default settings. */
async function judgeInOrder(application: string, checks: Map<State, PageCheck>): Promise<Outcome[]> {
  const outcomes = new Map<string | undefined, Outcome>();
  const seen = new Map<PageCheck, Observation>();
  const setting = {
    scrub: scrubberOf([]),
    signal: new AbortController().signal,
    observed: seen.set.bind(seen),
  };
  while (outcomes.size < checks.size) {
    const ready = [...checks].filter(
      ([{ name, after }]) => !outcomes.has(name) && (!after || outcomes.has(after)),
    );
    const timed = ready.filter(([{ name }]) => name === "unchanged");
    const batch = timed.length > 0 ? timed : ready;
    const pages = batch.map(([{ after }, check]) => ({ check, baseline: outcomes.get(after)?.result }));
    const startMs = performance.now();
    const results = await checkPages(pages, setting);
    const seconds = batch === timed ? (performance.now() - startMs) / 1000 : undefined;
    for (const [index, [state, check]] of batch.entries()) {
      const outcome = { state, result: results[index] as PageResult, seconds };
      outcomes.set(state.name, outcome);
      record(application, outcome, check, seen.get(check));
    }
  }
  return [...outcomes.values()];
}

/** Keeps what the browser saw, so that a verdict can be looked into without it. */
function record(application: string, outcome: Outcome, check: PageCheck, seen?: Observation): void {
  const { state, result, seconds } = outcome;
  const { verdict, detail, errors, screenshot } = result;
  const file = join(SEEN, application, state.name.replace(/\W+/g, "-"));
  mkdirSync(join(SEEN, application), { recursive: true });
  writeFileSync(`${file}.json`, JSON.stringify({ state, check, verdict, detail, errors, seconds, seen }));
  if (screenshot) writeFileSync(`${file}.png`, screenshot);
  if (isWrong(outcome)) console.log(`  wrong: ${application}, ${state.name}: ${detail}`);
}
