import { type AuditEntry, isCure } from "../model/audit.ts";
import type { Period } from "../model/history.ts";
import type { Policy } from "../model/policy.ts";
import { DAY } from "../model/time.ts";
import { declared } from "./projects.ts";

export interface Episode {
  service?: string;
  reason: string;
  openedAtMs?: number;
  closedAtMs?: number;
  actions: string[];
  escalated: boolean;
  /** A repair of heal's plausibly ended it, with nobody's help. */
  healed: boolean;
  /** The first failed check, and the time that it was down in all. */
  outage?: { fromMs: number; downMs: number };
}

export interface Expiry {
  service: string;
  action: string;
  untilMs: number;
}

const SOON_MS = 14 * DAY;

/** The incidents that a stretch of the audit log tells of, given oldest first. */
export function episodesOf(entries: Iterable<AuditEntry>): Episode[] {
  const episodes = new Map<string, Episode>();
  const askedFor = new Set<string>();
  for (const entry of entries) {
    const { kind, incident, service, text, at, action, data } = entry;
    if (!incident || !["opened", "intent", "escalated", "closed"].includes(kind)) continue;
    const episode = episodes.get(incident) ?? {
      service,
      reason: text.split("\n")[0] ?? "",
      actions: [],
      escalated: false,
      healed: false,
    };
    episodes.set(incident, episode);
    if (kind === "opened" && data?.fault === "unwanted") askedFor.add(incident);
    // A relapse opens it again.
    if (kind === "opened") episode.closedAtMs = undefined;
    if (kind === "opened" || (kind === "escalated" && !service)) episode.openedAtMs ??= Date.parse(at);
    if (kind === "intent" && action && data?.charged) episode.actions.push(action);
    if (kind === "escalated" || data?.escalated) episode.escalated = true;
    if (kind === "closed") {
      episode.closedAtMs = Date.parse(at);
      episode.healed = !episode.escalated && isCure(entry);
    }
  }
  // A rollback that a person asked for is no failure, and no cure of heal's.
  return [...episodes].flatMap(([id, episode]) => (askedFor.has(id) && !episode.escalated ? [] : episode));
}

export function withOutage(episode: Episode, history: Map<string, Period[]>): Episode {
  const { service = "", openedAtMs, closedAtMs = Number.POSITIVE_INFINITY } = episode;
  if (openedAtMs === undefined) return episode;
  const outages = (history.get(service) ?? []).filter(
    ({ kind, merged, fromMs, toMs }) =>
      kind === "down" && !merged && fromMs < closedAtMs && openedAtMs <= toMs,
  );
  const downMs = outages.reduce((sum, { fromMs, toMs }) => sum + toMs - fromMs, 0);
  return { ...episode, outage: outages[0] && { fromMs: outages[0].fromMs, downMs } };
}

/** Permissions that have ended, or end within two weeks, soonest first. */
export function expiringPermissions(policy: Policy, nowMs: number): Expiry[] {
  return declared(policy)
    .flatMap(({ name, allow }) =>
      allow.flatMap(({ action, untilMs }) =>
        untilMs && untilMs - nowMs < SOON_MS ? [{ service: name, action, untilMs }] : [],
      ),
    )
    .sort((a, b) => a.untilMs - b.untilMs);
}
