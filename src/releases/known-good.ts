import type { Gate } from "../gate/gate.ts";
import type { Seen } from "../incident/observation.ts";
import { hasCode } from "../model/error.ts";
import type { ServiceRecord } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";
import { noteFirstSight, unseenAmong } from "./first-sight.ts";
import { judgePages } from "./pages.ts";
import { idOf, inspectReleases, markBad, recordedKey, recordRelease } from "./recording.ts";
import { soaked } from "./soak.ts";
import type { ReleaseTools } from "./tools.ts";

type Tools = ReleaseTools & { gate: Gate };
/** By their subject. `recording` says why the release that runs is not known-good. */
type Warnings = Record<string, string>;

/** A browser is dear, so the pages of a bad release are looked at again no more often than this, or than `soak`. */
const RECHECK_MS = 10 * MINUTE;

/** Records the release that runs if it has earned it, and keeps the recorded ones usable. Gives what stands in the way. */
export async function tendReleases(seen: Seen, record: ServiceRecord, tools: Tools): Promise<Warnings> {
  const { name } = seen.subject.service;
  try {
    const unseen = unseenAmong(seen.assessment.containers, tools.releaseStore.firstSight(name));
    if (unseen)
      await noteFirstSight(name, unseen, await idOf(unseen, seen.assessment.snapshot.listed, tools), tools);
    const obstacle =
      seen.diagnosis.kind === "healthy" ? await recordIfSoaked(seen, record, tools) : undefined;
    return {
      ...(obstacle && { recording: `its release is not known-good: ${obstacle}` }),
      ...(await guardImages(seen, tools)),
    };
  } catch (error) {
    // A socket proxy that hides images must not stop the watchdog.
    if (!hasCode(error, "engine-forbidden", "engine-refused")) throw error;
    return { recording: `heal cannot keep its releases: ${error.problem} ${error.cure}` };
  }
}

async function recordIfSoaked(seen: Seen, record: ServiceRecord, tools: Tools): Promise<string | undefined> {
  const { subject, assessment, memory } = seen;
  const { service } = subject;
  const { releaseStore, clock } = tools;
  const { listed } = assessment.snapshot;
  const [first, ...others] = soaked(service, assessment, memory);
  if (!first || record.incident) return undefined;
  const sharers = memory.data?.sharers ?? [];
  const isStored =
    record.releases?.recorded === recordedKey(service, first, sharers) &&
    releaseStore.releases(service.name).some(({ intact }) => intact);
  if (isStored) return undefined;

  const id = await idOf(first, listed, tools);
  const bad = record.releases?.bad.find((each) => each.id === id);
  if (bad && seen.pages.length === 0 && clock.nowMs() - bad.atMs < Math.min(service.soakMs, RECHECK_MS))
    return bad.reason;
  const pages = seen.pages.length > 0 ? seen.pages : await judgePages(service, tools);
  const failed = pages.find(({ verdict }) => verdict === "fail");
  if (failed) markBad(service.name, id, first, failed.detail, tools);
  const obstacle = failed ?? pages.find(({ verdict }) => verdict === "unknown");
  return obstacle?.detail ?? recordRelease(service, [first, ...others], listed, sharers, pages, tools);
}

export async function guardImages({ subject, assessment }: Seen, tools: Tools): Promise<Warnings> {
  const { name: service } = subject.service;
  const { unguarded, lost } = await inspectReleases(service, assessment.snapshot.listed, tools);
  const warnings: Warnings = {};
  for (const [id, what] of lost) warnings[id] = `the known-good ${what}, so heal cannot go back to it`;
  for (const image of unguarded) {
    const reason = "an image to go back to must survive builds and pruning";
    const { outcome, detail } = await tools.gate.perform({ kind: "guard-image", image }, { service, reason });
    if (outcome === "failed") warnings[image.id] = `a known-good image is not guarded: ${detail}`;
  }
  return warnings;
}
