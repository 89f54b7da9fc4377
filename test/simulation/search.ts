import fc from "fast-check";
import { type History, history } from "./history.ts";
import { play } from "./play.ts";

export interface Order {
  seed: number;
  histories: number;
}

export interface Result {
  played: number;
  counts: Record<string, number>;
  failure?: { seed: number; history: History } & Awaited<ReturnType<typeof play>>;
}

export interface Written {
  history: History;
  /** The names of the patches that are switched on. */
  mutants?: string[];
}

export async function playAll(written: Written[]) {
  const results = [];
  for (const { history, mutants } of written) {
    Object.assign(globalThis, { mutants });
    results.push({ history, ...(await play(history)) });
  }
  return results;
}

/** Plays histories until one breaks a promise, and shrinks that one. */
export async function search({ seed, histories }: Order): Promise<Result> {
  const counts: Result["counts"] = {};
  const count = (what: string) => {
    counts[what] = (counts[what] ?? 0) + 1;
  };
  const keepsPromises = fc.asyncProperty(
    history,
    async (each) => (await play(each, count)).broken.length === 0,
  );
  const { numRuns, counterexample } = await fc.check(keepsPromises, {
    seed,
    numRuns: histories,
    unbiased: true,
  });
  const [shrunk] = counterexample ?? [];
  return { played: numRuns, counts, failure: shrunk && { seed, history: shrunk, ...(await play(shrunk)) } };
}
