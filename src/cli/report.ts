import { episodesOf, expiringPermissions, withOutage } from "../incident/digest.ts";
import { incidentId } from "../incident/life-cycle.ts";
import { statusOf } from "../incident/status.ts";
import { awaitsReview, readCatalogue } from "../learn/catalogue.ts";
import type { AuditEntry } from "../model/audit.ts";
import { HealError } from "../model/error.ts";
import { type Digest, digestText } from "../notify/digest.ts";
import { readAuditBackwards } from "../store/audit-read.ts";
import { readDaemonSign } from "../store/daemon-sign.ts";
import type { StateDirectory } from "../store/directory.ts";
import { HistoryReader } from "../store/history/reader.ts";
import { runningHolders } from "../store/lease-record.ts";
import { durationOption, type GlobalOptions, LONGEST_SPAN_MS } from "./options.ts";
import { isoOf, print, printJson } from "./output.ts";
import { findSetting, readState } from "./setting.ts";
import { statusJson } from "./status-json.ts";
import { uptimeJson } from "./uptime.ts";

export async function reportCommand(
  options: GlobalOptions & { since: string; send?: boolean },
): Promise<number> {
  const spanMs = durationOption("--since", options.since, LONGEST_SPAN_MS);
  const { policy, invalid, directory } = findSetting(options);
  if (invalid) throw invalid;
  if (options.send && policy.notify.length === 0) {
    throw new HealError(
      "usage",
      "There is no channel to send the report through.",
      "Add one under `notify` in the policy.",
    );
  }
  const nowMs = Date.now();
  const { entries, patterns } = readCatalogue(directory);
  const history = new HistoryReader(directory).periods(nowMs - spanMs, nowMs);
  const digest: Digest = {
    spanMs,
    nowMs,
    episodes: episodesOf(entriesSince(directory, nowMs - spanMs)).map((each) => withOutage(each, history)),
    history,
    status: statusOf(
      readState(directory),
      policy,
      runningHolders(directory).map(({ loop }) => loop),
      nowMs,
      readDaemonSign(directory, nowMs),
    ),
    expiring: expiringPermissions(policy, nowMs),
    rules: entries.filter(awaitsReview),
    patterns,
  };
  const text = digestText(digest);
  if (options.json) printJson(digestJson(digest, text));
  else if (!options.quiet) print([text]);
  if (!options.send || options.dryRun) return 0;

  const { openMessenger } = await import("./wiring.ts");
  const { store, notifier } = openMessenger(policy, directory);
  const incident = incidentId("heal-report", nowMs);
  store.change((change) => notifier.tell(change, { event: "notice", incident, service: null, text }));
  await notifier.deliver();
  return Object.values(store.read().channels).some(({ failure }) => failure && failure.atMs >= nowMs) ? 1 : 0;
}

function entriesSince(directory: StateDirectory, sinceMs: number): AuditEntry[] {
  const entries: AuditEntry[] = [];
  for (const entry of readAuditBackwards(directory)) {
    if (Date.parse(entry.at) < sinceMs) break;
    if (entry.incident) entries.push(entry);
  }
  return entries.reverse();
}

function digestJson(
  { spanMs, nowMs, episodes, history, status, expiring, patterns }: Digest,
  text: string,
): object {
  return {
    since: isoOf(nowMs - spanMs),
    text,
    patterns,
    incidents: episodes.map(({ openedAtMs, closedAtMs, service, outage, ...episode }) => ({
      ...episode,
      service: service ?? null,
      opened_at: isoOf(openedAtMs),
      closed_at: isoOf(closedAtMs),
      down_since: isoOf(outage?.fromMs),
    })),
    uptime: [...history].map(([name, periods]) => uptimeJson(name, periods, nowMs - spanMs, nowMs)),
    expiring: expiring.map(({ untilMs, ...permission }) => ({ ...permission, until: isoOf(untilMs) })),
    status: statusJson(status),
  };
}
