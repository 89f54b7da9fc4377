import type { Seen } from "../incident/observation.ts";
import type { ActionReport, ServiceReport } from "../model/report.ts";
import type { Finding } from "../model/signal.ts";
import { type Change, editRecord, type ServiceRecord } from "../model/state.ts";
import { listed } from "../model/text.ts";
import type { Messenger } from "./ports.ts";
import { trackTrouble } from "./troubles.ts";

export interface Verdict {
  finding: Finding;
  actions?: ActionReport[];
  /** What it was repaired for, if it has recovered in this pass. */
  healed?: string;
  stop?: ServiceReport["stop"];
}

/** One service at the end of a slow pass. */
export interface Examined {
  name: string;
  /** What its own checks say. */
  base: ServiceReport;
  seen?: Seen;
  verdicts: Verdict[];
  /** When it should be sampled again, where the usual interval could be too long. */
  againAtMs?: number;
}

export function reportFrom({ base: own, seen, verdicts }: Examined, record: ServiceRecord): ServiceReport {
  const base = { ...own, actions: [...verdicts.flatMap(({ actions = [] }) => actions), ...own.actions] };
  const remarks = remarksOf(record, verdicts);
  if (seen?.diagnosis.kind !== "healthy" || base.state === "held") {
    const reason = [
      base.state === "failing" ? `${base.reason}; left to the watchdog` : base.reason,
      ...remarks,
    ];
    return { ...base, reason: reason.join("; ") };
  }
  const stop = verdicts.find((verdict) => verdict.stop)?.stop;
  const healed = verdicts.find((verdict) => verdict.healed)?.healed;
  const reason = [...(healed ? [healed] : []), ...remarks].join("; ");
  if (stop) return { ...base, state: "degraded", reason, stop };
  if (verdicts.some(isBlindSpot)) return { ...base, state: "unknown", reason, stop: "unverified" };
  if (healed) return { ...base, state: "healed", reason };
  if (base.state === "emergency") return base;
  const degraded =
    verdicts.some(({ finding: { verdict } }) => verdict === "found" || verdict === "noted") ||
    Object.values(record.findings ?? {}).some(({ soundSinceMs }) => !soundSinceMs);
  return { ...base, state: degraded ? "degraded" : base.state, reason: reason || base.reason };
}

export function saveAdvice({ state }: Change, { name, verdicts, seen }: Examined): void {
  if (!seen) return;
  const record = editRecord(state, name);
  record.advice = remarksOf(
    record,
    verdicts.filter((each) => each.finding.verdict !== "unknown" || isBlindSpot(each)),
  );
  if (verdicts.length > 0) record.pulse = undefined;
}

/** A service that is down or held cannot answer, which neither raises the trouble nor ends it. */
export function trackBlindSpots(messenger: Messenger, change: Change, results: Examined[]): void {
  const isUp = ({ seen, base }: Examined): boolean =>
    seen?.diagnosis.kind === "healthy" && base.state !== "held";
  const blind = results.filter((result) => isUp(result) && result.verdicts.some(isBlindSpot));
  const unread = blind.flatMap(({ name, verdicts }) =>
    verdicts.filter(isBlindSpot).map(({ finding }) => `${name}: ${finding.sentence}`),
  );
  const wasBlind = ({ name }: Examined): boolean =>
    change.state.troubles.signals?.reason.includes(`${name}: `) ?? false;
  if (unread.length === 0 && results.some((result) => !isUp(result) && wasBlind(result))) return;
  trackTrouble(
    messenger,
    change,
    "signals",
    unread[0] && `heal cannot observe ${listed(unread, 3)}\nNext: heal smart --dry-run`,
    blind.map(({ name }) => name),
  );
}

/** Only a source that the policy asks for is worth a person's sleep. */
function isBlindSpot({ finding }: Verdict): boolean {
  return finding.verdict === "unknown" && finding.watch !== undefined;
}

/** What is worth saying. A signal that has only just crossed its bound is not, unless a remedy awaits its verdict. */
function remarksOf({ findings }: ServiceRecord, verdicts: Verdict[]): string[] {
  return verdicts
    .filter(
      ({ finding: { key, verdict } }) => verdict !== "clear" && (verdict !== "undecided" || findings?.[key]),
    )
    .map(({ finding }) => finding.sentence);
}
