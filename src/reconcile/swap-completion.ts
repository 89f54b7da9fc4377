import { isNews, noteNewRelease } from "../incident/incident.ts";
import { askPerson, type Escalation } from "../incident/plan.ts";
import { isStandIn, isUp, leftoversOf } from "../incident/selection.ts";
import { remember } from "../incident/service-history.ts";
import type { Outcome } from "../model/action.ts";
import { SWAP_ID } from "../model/labels.ts";
import type { Swap } from "../model/release.ts";
import { originalsDue, retireOriginals } from "../releases/retirement.ts";
import type { Case } from "./case.ts";
import { notice } from "./troubles.ts";

/** Takes a swap to its end, whether this run began it or one that died. Gives the escalation if it was undone. */
export async function finishSwap(patient: Case, begun?: Outcome): Promise<Escalation | undefined> {
  const { run, name } = patient;
  const swap = run.releaseStore.swap(name);
  if (!run.gate) return foresee(patient, swap);
  if (!swap) return clearStrays(patient);
  if (swap.phase === "serving") {
    if (patient.standsIn) await retire(patient, swap);
    await clearStrays(patient, swap);
    return reclaimOriginal(patient, swap);
  }
  if (begun?.outcome === "failed") return undo(patient, swap, `failed (${begun.detail})`);

  await patient.look();
  const standIns = patient.assessment.containers.filter(({ labels }) => labels[SWAP_ID] === swap.id);
  const started = standIns.length === swap.slots.length && standIns.every(({ startedAtMs }) => startedAtMs);
  const lacksHooks = swap.phase === "swapping" && swap.hasHooks;
  if (swap.phase === "undoing" || !started || lacksHooks) return undo(patient, swap, "was cut short");

  const diagnosis = await patient.awaitVerdict();
  if (diagnosis.kind === "failing") return undo(patient, swap, `failed its checks (${diagnosis.reason})`);
  // Without a verdict the journal stays, and the next run decides.
  if (diagnosis.kind !== "healthy") return undefined;
  const passed: Swap = { ...swap, committedAtMs: run.clock.nowMs() };
  const { outcome } = await run.gate.chore(name, { kind: "commit-swap", swap: passed }, diagnosis.reason);
  if (outcome === "done") await retire(patient, { ...passed, phase: "serving" });
  return undefined;
}

async function retire(patient: Case, swap: Swap): Promise<void> {
  const { run, name } = patient;
  const due = originalsDue(swap, patient.assessment.snapshot.listed);
  if (!run.gate || due.length === 0) return;
  for (const text of await retireOriginals(swap, { ...run, gate: run.gate }))
    run.store.change((change) => notice(run, change, `${name}: ${text}`, name));
  if (due.some(isUp)) await patient.verify();
}

/** What a half-made swap shows is heal's own doing, so a dry run says only what would become of it. */
function foresee(patient: Case, swap: Swap | undefined): undefined {
  if (!swap || swap.phase === "serving") return;
  const next = swap.phase === "verifying" ? "keep it if it passes its checks, else undo it" : "undo it";
  patient.diagnosis = { kind: "unknown", reason: `the ${swap.action} to ${swap.release} was cut short` };
  patient.actions.push({ action: "restore", outcome: "planned", detail: next });
}

/** A lost reply may leave a stand-in behind that never ran, and whose swap is over. */
async function clearStrays({ run, name, subject, assessment }: Case, serving?: Swap): Promise<undefined> {
  const leftovers = leftoversOf(subject.service.selector, assessment.snapshot.listed).filter(
    (each) => isStandIn(each) && each.status === "created" && each.labels[SWAP_ID] !== serving?.id,
  );
  if (leftovers.length > 0)
    await run.gate?.chore(
      name,
      { kind: "clear-leftovers", leftovers, withJournal: !serving },
      "its swap is over",
    );
}

/** Asked to deploy the same release again, Compose removes the stand-in and starts the kept original as it is. */
async function reclaimOriginal(patient: Case, swap: Swap): Promise<undefined> {
  const { run, name, subject } = patient;
  if (patient.standsIn) return;
  const { inspected } = await run.reader.snapshot((listed) => leftoversOf(subject.service.selector, listed));
  const revived = swap.slots.flatMap(({ original, ...slot }) => {
    const startedAtMs = inspected.get(original?.id ?? "")?.startedAtMs ?? 0;
    return original && startedAtMs > (swap.committedAtMs ?? 0)
      ? [{ ...slot, original: { ...original, wasUp: false } }]
      : [];
  });
  if (revived.length === 0) return;
  const reason = "a deploy has started the kept original, which gets its name and restart policy back";
  const outcome = await run.gate?.chore(
    name,
    { kind: "undo-swap", swap: { ...swap, slots: revived } },
    reason,
  );
  if (outcome?.outcome === "done") run.store.change((change) => noteNewRelease(change, name));
  await patient.verify();
}

/** A deploy that came in the middle of a swap has the place, under whatever name: what is aside stays aside. */
async function yieldToDeploy(patient: Case, swap: Swap): Promise<boolean> {
  await patient.look();
  const { containers } = patient.assessment;
  const isOriginal = (id: string): boolean => swap.slots.some(({ original }) => original?.id === id);
  const newcomer = containers.find((each) => isUp(each) && !isStandIn(each) && !isOriginal(each.id));
  // Beside a stand-in that runs, a newcomer may be only one more replica.
  if (!newcomer || containers.some((each) => isStandIn(each) && isUp(each))) return false;
  const slots = swap.slots.filter(({ original }) => containers.some(({ id }) => id === original?.id));
  const reason = `a deploy has started ${newcomer.name} during the swap`;
  await patient.run.gate?.chore(patient.name, { kind: "undo-swap", swap: { ...swap, slots } }, reason);
  await patient.verify();
  return true;
}

async function undo(patient: Case, swap: Swap, how: string): Promise<Escalation | undefined> {
  const { run, name } = patient;
  if (await yieldToDeploy(patient, swap)) return undefined;
  const what = `${swap.action === "rollback" ? "the rollback to" : "the emergency container from"} ${swap.release} ${how}`;
  // Once its restart policy is back, an original that crashed without one would look stopped.
  run.store.change((change) => remember(change, name, patient.memory));
  const outcome = await run.gate?.chore(name, { kind: "undo-swap", swap }, what);
  if (outcome?.outcome === "denied") return undefined;
  const reason =
    outcome?.outcome === "done"
      ? `${what}, and ${outcome.detail}`
      : `${what}, and undoing it failed: ${outcome?.detail.replace(/\.$/, "")}`;
  patient.actions.push({ action: "restore", outcome: outcome?.outcome ?? "failed", detail: reason });
  await patient.verify();
  // What is left of a failed undoing would pass for an operator's stop or a deploy, and give exit 0.
  if (outcome?.outcome === "failed" && patient.diagnosis.kind === "held")
    patient.diagnosis = {
      kind: "failing",
      fault: "ambiguous",
      reason: "a swap stopped halfway",
      targets: [],
    };
  const { diagnosis } = patient;
  // After a lost reply the next run goes on undoing, and only then is it over.
  const escalation = { ...askPerson(reason), final: !outcome?.uncertain };
  if (diagnosis.kind === "failing" && isNews(patient.record.incident)) return escalation;
  // No escalation will say it: there has been one already, or the original is not failing now.
  if (outcome?.outcome === "done" || swap.phase !== "undoing")
    run.store.change((change) => notice(run, change, `${name}: ${reason}.`, name));
  return diagnosis.kind === "failing" ? escalation : undefined;
}
