import { keepsReleases } from "../incident/allowlist.ts";
import { type Decision, pageAtMs, pageIfOverdue } from "../incident/decision.ts";
import type { Intent } from "../incident/observation.ts";
import { afterAction } from "../incident/progress.ts";
import { selects, sharesNetworkOf } from "../incident/selection.ts";
import { strandedText } from "../incident/wording.ts";
import type { Action, Outcome } from "../model/action.ts";
import type { Container } from "../model/container.ts";
import { messageOf } from "../model/error.ts";
import type { Swap } from "../model/release.ts";
import { type Change, editRecord, incidentOf, recordOf, type State, withIncident } from "../model/state.ts";
import { tendReleases } from "../releases/known-good.ts";
import { retireOriginals } from "../releases/retirement.ts";
import type { Inquiry } from "./facts.ts";
import { evidenceAt } from "./logs.ts";
import type { Next } from "./queue.ts";
import type { Turn } from "./reconcile.ts";
import { saveUpdate } from "./records.ts";
import { whileDeploying } from "./run.ts";
import { notice } from "./troubles.ts";
import { noteDecision } from "./work.ts";

/** Takes a decision's action through the gate. Nothing, if the decision was stale. */
export async function perform(
  decision: Decision,
  inquiry: Inquiry,
  turn: Turn & { containers: string[]; isCurrent(state: State): boolean },
): Promise<Next | undefined> {
  const { name, work, run, containers, isCurrent } = turn;
  const { ports, gate, records } = run;
  const { seen, record } = inquiry;
  const intent = decision.intent as Intent;
  const { failing, paid, reason } = intent;
  const action = intent.actions[0] as Action;
  const before = { ...work };
  noteDecision(work, decision, seen, record);
  if (failing) await turn.beforeRepair?.();

  const request = {
    ...{ service: name, containers, reason },
    repair: failing && { subject: seen.subject, failing, memory: decision.record.memory, paid },
    decision: { isCurrent, save: (change: Change) => saveUpdate(ports, change, name, decision, run.loop) },
  };
  const pass = async (): Promise<Outcome> =>
    (await gate?.perform(action, request)) ?? { outcome: "planned", detail: reason };
  if (failing) ports.progress(`${name}: ${reason}`);
  const ended = new AbortController();
  pageMeanwhile(decision, inquiry, turn, ended.signal).catch((error) => ports.log.warn(messageOf(error)));
  const outcome = await (action.kind === "redeploy" ? whileDeploying(run, pass) : pass()).finally(() =>
    ended.abort(),
  );
  if (outcome.stale) {
    work.progress = before.progress;
    return undefined;
  }

  ports.progress(`${name}: ${intent.name} ${outcome.outcome}: ${outcome.detail}`);
  const progress = afterAction(decision.progress, intent, outcome, records.get(name), ports.clock.nowMs());
  noteDecision(work, { ...decision, progress }, seen, record);
  if (failing && outcome.outcome !== "denied") {
    work.cache.pages = undefined;
    await gatherEvidence(decision, failing.targets[0], turn);
    if (outcome.outcome === "done") await nameStranded(action, inquiry, turn);
  }
  return { againAtMs: ports.clock.nowMs(), awaited: true, wakes: decision.wakes };
}

export async function retire(swap: Swap, { name, run }: Turn): Promise<Next> {
  const { ports, gate, records } = run;
  const notices = gate ? await retireOriginals(swap, { ...ports, gate }) : [];
  for (const text of notices)
    await records.write((change) => notice(ports, change, `${name}: ${text}`, name));
  return { againAtMs: ports.clock.nowMs(), awaited: true };
}

/** What is left to do once a service has its verdict. True if that changes the verdict. */
export async function tend(decision: Decision, { seen }: Inquiry, turn: Turn): Promise<boolean> {
  const { name, work, run } = turn;
  const { ports, gate, records, claims, signal } = run;
  if (decision.messages.length > 0 && seen.diagnosis.kind === "failing")
    await gatherEvidence(decision, seen.diagnosis.targets[0], turn);
  if (!gate || seen.hold || turn.finding || work.isTended || !keepsReleases(seen.subject.service))
    return false;
  work.isTended = seen.diagnosis.kind !== "starting";
  const warned = records.get(name).releases?.warned ?? {};
  const warnings = await tendReleases(seen, records.get(name), {
    ...ports,
    store: records.store,
    gate,
    signal,
  });
  const fresh = Object.entries(warnings).filter(([key]) => !warned[key]);
  const hasChanged = fresh.length > 0 || Object.keys(warned).length !== Object.keys(warnings).length;
  if (!hasChanged && !claims?.has(name)) return false;
  await records.write((change) => {
    claims?.drop(change.state, name);
    if (!hasChanged) return;
    const record = editRecord(change.state, name);
    record.releases = { bad: [], ...record.releases, warned: warnings };
    for (const [, text] of fresh) notice(ports, change, `${name}: ${text}`, name);
  });
  return hasChanged && warned.recording !== warnings.recording;
}

/** An action may outlast `page_after`, and no step comes while it runs. */
async function pageMeanwhile(
  decision: Decision,
  { seen }: Inquiry,
  { name, run }: Turn,
  ended: AbortSignal,
): Promise<void> {
  const { ports, records } = run;
  const { pageAfterMs } = seen.subject.service;
  const atMs = decision.key === undefined ? pageAtMs(decision.record.incident, pageAfterMs) : undefined;
  if (atMs === undefined) return;
  await ports.clock.sleep(atMs + 1 - ports.clock.nowMs(), ended);
  if (ended.aborted) return;
  await records.write((change) => {
    const update = {
      service: name,
      nowMs: change.nowMs,
      record: recordOf(change.state, name),
      audit: [],
      messages: [],
    };
    if (update.record.incident?.state === "acting")
      saveUpdate(ports, change, name, pageIfOverdue(update, pageAfterMs), run.loop);
  });
}

/** Notes what the container showed when its incident opened. It comes after the first action, which it must not delay. */
async function gatherEvidence(
  { key }: Decision,
  container: Container | undefined,
  { name, run }: Turn,
): Promise<void> {
  const known = incidentOf(run.records.get(name), key);
  if (!known || known.evidence || !container) return;
  const evidence = await evidenceAt(container, known.openedAtMs, run.ports);
  await run.records.write(({ state }) => {
    const record = recordOf(state, name);
    const incident = incidentOf(record, key);
    if (incident) editRecord(state, name, withIncident(record, key, { ...incident, evidence }));
  });
}

/** A start cuts the network of the containers that share it. Those that are watched get turns of their own. */
async function nameStranded(
  action: Action,
  { seen, roster }: Inquiry,
  { name, work, run }: Turn,
): Promise<void> {
  if (action.kind !== "start" && action.kind !== "restart") return;
  const owner = action.container;
  const starts = work.progress.actions.filter(
    (each) => each.outcome === "done" && each.container === owner.name && /^(re)?start$/.test(each.action),
  );
  const stranded = seen.assessment.snapshot.listed
    .filter((each) => each.status === "running" && sharesNetworkOf(each, owner))
    .filter((each) => !roster.watched.some(({ service }) => selects(service.selector, each)));
  if (stranded.length === 0 || starts.length !== 1) return;
  const text = strandedText(
    owner.name,
    stranded.map((each) => each.name),
  );
  await run.records.write((change) => notice(run.ports, change, text, name));
}
