import { candidatesFrom } from "../learn/capture.ts";
import { awaitsReview, readCatalogue, writeCatalogue } from "../learn/catalogue.ts";
import { pastOf } from "../learn/lessons.ts";
import { patternsIn } from "../learn/patterns.ts";
import { entriesOf } from "../learn/promotion.ts";
import { counted } from "../model/text.ts";
import { readAudit } from "../store/audit-read.ts";
import type { Loop, LoopResult, Run } from "./run.ts";

/** Capture, consolidate, promote. It changes no rule: only a person's signature does that. */
export const LEARNING: Loop = { name: "learn", body: learn };

async function learn(run: Run): Promise<LoopResult> {
  const { directory, policy, store, clock, rulebook } = run.ports;
  const nowMs = clock.nowMs();
  const past = pastOf(readAudit(directory));
  const candidates = candidatesFrom(past.lessons);
  const patterns = patternsIn(past, nowMs);
  const entries = entriesOf(candidates, rulebook.all(store.read()), policy, store.read(), nowMs);

  const known = readCatalogue(directory).entries;
  const ripened = entries.filter(
    ({ id, state }) => state === "ready" && known.find((each) => each.id === id)?.state !== "ready",
  );
  if (run.gate) {
    writeCatalogue(directory, { candidates, patterns, entries });
    // So that the first search at night finds its index ready.
    await (await import("../learn/recall/index.ts")).refreshIndex(directory, policy);
  }
  store.change((change) => {
    for (const { id, summary, runs } of ripened) {
      change.audit({ kind: "rule", text: `${id} is ready after ${counted(runs, "incident")}: ${summary}` });
    }
  });
  return {
    stop: "goal-met",
    services: [],
    reachedEngine: false,
    reason: `read ${counted(past.lessons.length, "incident")}, which teach ${counted(candidates.length, "candidate")}`,
    notes: [
      ...entries
        .filter(awaitsReview)
        .map(({ id, state, remark, summary }) => `${id} (${state}): ${remark ?? summary}`),
      ...patterns,
    ],
  };
}
