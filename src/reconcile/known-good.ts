import { keepsReleases } from "../incident/allowlist.ts";
import { isStandIn } from "../incident/selection.ts";
import { hasCode } from "../model/error.ts";
import { MINUTE } from "../model/time.ts";
import { noteFirstSight, unseenAmong } from "../releases/first-sight.ts";
import { judgePages } from "../releases/pages.ts";
import {
  editNotes,
  idOf,
  inspectReleases,
  markBad,
  recordedKey,
  recordRelease,
} from "../releases/recording.ts";
import { soaked } from "../releases/soak.ts";
import type { Case } from "./case.ts";
import { notice } from "./troubles.ts";

/** A browser is dear, so the pages of a bad release are looked at again no more often than this, or than `soak`. */
const RECHECK_MS = 10 * MINUTE;

/** Records the release that runs if it has earned it, and keeps the recorded ones usable. Gives what stands in the way. */
export async function tendReleases(patient: Case): Promise<string | undefined> {
  if (!keepsReleases(patient.subject.service) || !patient.run.gate || patient.hold()) return undefined;
  const warnings = new Map<string, string>();
  try {
    await noteRunning(patient);
    const obstacle = patient.diagnosis.kind === "healthy" ? await recordIfSoaked(patient) : undefined;
    if (obstacle) warnings.set("recording", `its release is not known-good: ${obstacle}`);
    await guardImages(patient, warnings);
  } catch (error) {
    // A socket proxy that hides images must not stop the watchdog.
    if (!hasCode(error, "engine-forbidden", "engine-refused")) throw error;
    warnings.set("recording", `heal cannot keep its releases: ${error.problem} ${error.cure}`);
  }
  warnOnce(patient, warnings);
  return warnings.get("recording");
}

/** After a deploy's release has failed its checks. */
export async function condemnRelease({ name, run, assessment, diagnosis, subject }: Case): Promise<void> {
  const [container] = assessment.containers;
  if (!container || isStandIn(container) || !keepsReleases(subject.service)) return;
  const id = await idOf(container, assessment.snapshot.listed, run);
  // A deploy that left it as it was says nothing against it.
  if (id !== run.releaseStore.releases(name)[0]?.release.id) markBad(name, id, diagnosis.reason, run);
}

async function noteRunning({ name, run, assessment }: Case): Promise<void> {
  const { gate, releaseStore } = run;
  const container = unseenAmong(assessment.containers, releaseStore.firstSight(name));
  if (container && gate) await run.withLock(() => noteFirstSight(name, container, { ...run, gate }));
}

async function recordIfSoaked(patient: Case): Promise<string | undefined> {
  const { run, subject, assessment, memory, record } = patient;
  const { service } = subject;
  const { gate, releaseStore, clock } = run;
  const { listed } = assessment.snapshot;
  const [first, ...others] = soaked(service, assessment, memory);
  if (!first || !gate || record.incident) return undefined;
  const sharers = memory.data?.sharers ?? [];
  const isStored =
    record.releases?.recorded === recordedKey(service, first, sharers) &&
    releaseStore.releases(service.name).some(({ intact }) => intact);
  if (isStored) return undefined;

  const id = await idOf(first, listed, run);
  const bad = record.releases?.bad.find((each) => each.id === id);
  if (bad && patient.pages.length === 0 && clock.nowMs() - bad.atMs < Math.min(service.soakMs, RECHECK_MS))
    return bad.reason;
  const pages = patient.pages.length > 0 ? patient.pages : await judgePages(service, run);
  const failed = pages.find(({ verdict }) => verdict === "fail");
  if (failed) markBad(service.name, id, failed.detail, run);
  const obstacle = failed ?? pages.find(({ verdict }) => verdict === "unknown");
  return (
    obstacle?.detail ??
    run.withLock(() => recordRelease(service, [first, ...others], listed, sharers, pages, { ...run, gate }))
  );
}

async function guardImages({ name, run, assessment }: Case, warnings: Map<string, string>): Promise<void> {
  const { unguarded, lost } = await inspectReleases(name, assessment.snapshot.listed, run);
  for (const [id, what] of lost) warnings.set(id, `the known-good ${what}, so heal cannot go back to it`);
  for (const image of unguarded) {
    const outcome = await run.withLock(async () =>
      run.gate?.chore(
        name,
        { kind: "guard-image", image },
        "an image to go back to must survive builds and pruning",
      ),
    );
    if (outcome?.outcome === "failed")
      warnings.set(image.id, `a known-good image is not guarded: ${outcome.detail}`);
  }
}

function warnOnce({ run, name, record }: Case, warnings: Map<string, string>): void {
  const warned = record.releases?.warned ?? {};
  const fresh = [...warnings].filter(([key]) => !warned[key]);
  if (fresh.length === 0 && Object.keys(warned).length === warnings.size) return;
  run.store.change((change) => {
    editNotes(change.state, name).warned = Object.fromEntries(warnings);
    for (const [, text] of fresh) notice(run, change, `${name}: ${text}`, name);
  });
}
