import type { IncidentStatus, Status } from "../incident/status.ts";
import type { Overview, ReleaseEntry } from "../releases/overview.ts";
import { isoOf } from "./output.ts";

export function statusJson(status: Status, releases?: Map<string, Overview>): object {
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
      rollback_target: releases && releaseJson(releases.get(name)?.target),
    })),
    incidents: status.incidents.map(incidentJson),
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

export function incidentJson(incident: IncidentStatus): object {
  const { id, service, reason, openedAtMs, attempts, stopped, affected, state, next, ack } = incident;
  return {
    id,
    service: service ?? null,
    reason,
    opened_at: isoOf(openedAtMs),
    attempts: attempts.map(({ atMs, ...attempt }) => ({ ...attempt, at: isoOf(atMs) })),
    stopped: stopped ?? null,
    affected,
    state,
    next: next ?? null,
    ack: ack ? { by: ack.by, until: isoOf(ack.untilMs), note: ack.note ?? null } : null,
  };
}

export function releaseJson(release: ReleaseEntry | undefined): object | null {
  if (!release) return null;
  const { id, standing, image, imageId, atMs, reason, schema, running } = release;
  return {
    id,
    standing,
    image,
    image_id: imageId ?? null,
    at: isoOf(atMs),
    reason: reason ?? null,
    schema: schema ?? null,
    running,
  };
}
