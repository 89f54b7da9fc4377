import type { Status } from "../incident/status.ts";
import { isoOf } from "./output.ts";

export function statusJson(status: Status): object {
  return {
    ok: status.ok,
    missing_daemon: status.missingDaemon
      ? { state: status.missingDaemon.state, since: isoOf(status.missingDaemon.atMs) }
      : null,
    services: status.services.map(({ name, state, reason, seenAtMs, budget }) => ({
      name,
      state,
      reason,
      seen_at: isoOf(seenAtMs),
      repairs_left: budget?.left ?? null,
    })),
    incidents: status.incidents.map(
      ({ id, service, reason, openedAtMs, attempts, stopped, affected, state, next }) => ({
        id,
        service: service ?? null,
        reason,
        opened_at: isoOf(openedAtMs),
        attempts: attempts.map(({ atMs, ...attempt }) => ({ ...attempt, at: isoOf(atMs) })),
        stopped: stopped ?? null,
        affected,
        state,
        next: next ?? null,
      }),
    ),
    pauses: status.pauses.map(({ service, untilMs, reason }) => ({
      service: service ?? null,
      until: isoOf(untilMs),
      reason,
    })),
    loops: status.loops.map(({ name, finishedAtMs, goodAtMs, stop, failedSinceGood, quiet }) => ({
      name,
      finished_at: isoOf(finishedAtMs),
      good_at: isoOf(goodAtMs),
      stop,
      failed_since_good: failedSinceGood,
      quiet,
    })),
    undelivered: status.undelivered,
    broken_channels: status.brokenChannels.map(({ name, failure: { atMs, ...failure } }) => ({
      name,
      ...failure,
      at: isoOf(atMs),
    })),
    damage: status.damage,
    notes: status.notes,
  };
}
