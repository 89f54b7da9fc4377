import {
  amend,
  audited,
  closeIncident,
  incidentIn,
  mustStaySound,
  openIncident,
  tell,
  type Update,
} from "../incident/life-cycle.ts";
import type { Incident, TroubleKind } from "../model/incident.ts";
import type { LoopName } from "../model/report.ts";
import { BLANK_RECORD, type Change, recordOf } from "../model/state.ts";
import { formatSpan, HOUR } from "../model/time.ts";
import type { Messenger } from "./ports.ts";

type Teller = Pick<Messenger, "notifier">;

const ALL_CLEAR: Record<string, string> = {
  policy: "The policy is valid again",
  engine: "The Docker engine answers again",
  observe: "heal can observe every service again",
  nothing: "heal has services to watch again",
  disk: "The state disk has room again",
  lock: "No run is past its deadline any more",
  overdue: "Runs finish within their limit again",
  deploy: "The deploy command has ended",
  signals: "heal can read every signal again",
  bug: "heal runs to its end again",
};

/** These end by themselves, and so may flap. The others end when a person mends them. */
const COMES_AND_GOES = /^(engine|observe|signals|overdue|space)\b/;

/** Tells a person once, however many runs meet the same trouble, and again when it reaches another service. */
export function raiseTrouble(
  teller: Teller,
  change: Change,
  kind: TroubleKind,
  text: string,
  patch?: Partial<Incident>,
): void {
  updateTrouble(teller, change, kind, (update) => {
    const known = incidentIn(update);
    const news = patch?.about?.filter((name) => !known?.about?.includes(name)) ?? [];
    const raised = amend(openIncident(update, { fault: "host", reason: text }), {
      ...patch,
      ...(patch?.about && { about: [...(known?.about ?? []), ...news] }),
      state: "escalated",
    });
    // One that an older heal raised does not say which services it told of.
    return known && (news.length === 0 || !known.about)
      ? raised
      : tell(audited(raised, { kind: "escalated", text }), "escalated", text);
  });
}

/** The trouble is over. One that has come back soon after an all-clear has to stay away before it gets another. */
export function clearTrouble(
  teller: Teller,
  change: Change,
  kind: string,
  allClear = ALL_CLEAR[kind.split(":")[0] ?? ""],
): void {
  const trouble = change.state.troubles[kind];
  if (!trouble) return;
  const soundSinceMs = Math.min(trouble.soundSinceMs ?? change.nowMs, change.nowMs);
  const span = formatSpan(soundSinceMs - trouble.openedAtMs);
  const text = `${allClear}, after ${span}${trouble.failedAgainAtMs ? " of coming and going" : ""}.`;
  const handled = trouble.handled || trouble.deliberate || !COMES_AND_GOES.test(kind);
  updateTrouble(teller, change, kind, (update) =>
    mustStaySound({ ...trouble, handled }, soundSinceMs, change.nowMs)
      ? amend(update, { state: "verifying", soundSinceMs })
      : closeIncident(amend(update, { handled }), text),
  );
}

/** Closes a trouble at once, since nothing will look at it again. */
export function dropTrouble(teller: Teller, change: Change, kind: string, text: string): void {
  updateTrouble(teller, change, kind, (update) => amend(update, { handled: true }));
  clearTrouble(teller, change, kind, text);
}

/** Raises the trouble while there is something to say, and clears it otherwise. */
export function trackTrouble(
  teller: Teller,
  change: Change,
  kind: TroubleKind,
  text: string | undefined,
  about?: string[],
): void {
  if (text) raiseTrouble(teller, change, kind, text, { about });
  else clearTrouble(teller, change, kind);
}

/** Who met a trouble, where the same runner is sure to look again. */
export function metBy(messenger: Messenger, loop: LoopName, nowMs: number): Partial<Incident> {
  return messenger.byHand || loop === "post-deploy"
    ? {}
    : { met: { by: runnerOf(messenger, loop), atMs: nowMs } };
}

/** A timer that lacks a variable is not mended by a run that has it. */
export function clearOwnTrouble(messenger: Messenger, change: Change, kind: string, loop: LoopName): void {
  const { met } = change.state.troubles[kind] ?? {};
  const isOwn = met
    ? met.by === runnerOf(messenger, loop) || change.nowMs - met.atMs > HOUR
    : loop === "watch";
  if (isOwn) clearTrouble(messenger, change, kind);
}

/** Something that a person should know of, and that needs no all-clear. */
export function notice(teller: Teller, change: Change, text: string, service?: string): void {
  const record = service === undefined ? BLANK_RECORD : recordOf(change.state, service);
  publish(
    teller,
    change,
    tell({ service, nowMs: change.nowMs, record, audit: [], messages: [] }, "notice", text),
  );
}

/** Puts an update's audit entries and messages into a write. */
export function publish(
  { notifier }: Teller,
  change: Change,
  { audit, messages }: Update,
  loop?: string,
): void {
  for (const entry of audit) change.audit(entry.kind === "escalated" ? { loop, ...entry } : entry);
  for (const message of messages) notifier.tell(change, message);
}

/** The host's troubles go through the services' life cycle, as the findings of a record that has no service. */
function updateTrouble(teller: Teller, change: Change, key: string, edit: (update: Update) => Update): void {
  const { state, nowMs } = change;
  const update = edit({
    key,
    nowMs,
    record: { ...BLANK_RECORD, findings: state.troubles, resolved: state.resolvedTroubles },
    audit: [],
    messages: [],
  });
  state.troubles = update.record.findings ?? {};
  state.resolvedTroubles = update.record.resolved;
  publish(teller, change, update);
}

function runnerOf({ isDaemon }: Messenger, loop: LoopName): string {
  return isDaemon ? `daemon ${loop}` : loop;
}
