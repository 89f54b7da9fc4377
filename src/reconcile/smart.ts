import { planForDependent } from "../incident/dependencies.ts";
import { remember } from "../incident/service-history.ts";
import { listJobs } from "../jobs/list.ts";
import { overallStop, type ServiceReport } from "../model/report.ts";
import { type Change, editRecord } from "../model/state.ts";
import { listed } from "../model/text.ts";
import { readSamples, writeSamples } from "../store/samples.ts";
import type { Finding } from "../trends/findings.ts";
import { withPulse } from "../trends/pulse.ts";
import { Sampler } from "../trends/sampler.ts";
import { SeriesStore, type Stored } from "../trends/series-store.ts";
import type { Case } from "./case.ts";
import { settle, treatFinding, type Verdict } from "./degradation.ts";
import { watchDisks } from "./disk-watch.ts";
import type { Run } from "./host.ts";
import { catchUpOnRecord, closeRecovered } from "./incidents.ts";
import { watchJobs } from "./job-watch.ts";
import { tendReleases } from "./known-good.ts";
import type { LoopResult } from "./run.ts";
import { reportOf } from "./service-report.ts";
import { reconnectSidecars } from "./sidecars.ts";
import { trackTrouble } from "./troubles.ts";
import { Ward } from "./ward.ts";

/** In the daemon, keeps watchdog passes away from a service meanwhile. Gives nothing if one has it in hand. */
export type Claim = <T>(service: string, work: () => Promise<T>) => Promise<T | undefined>;

/** One slow pass: is everything that runs also getting anywhere? */
export async function smart(run: Run, claim: Claim = (_, work) => work()): Promise<LoopResult> {
  // Jobs need no engine, so they come first.
  const jobs = await watchJobs(run);
  const history = new SeriesStore(readSamples<Stored>(run.directory));
  const ward = await Ward.admit(run);
  const examinations = ward.patients.map(async (patient) => {
    await ward.bed(patient.name).confirmed;
    const verdicts = (await ward.surviving(patient, () => examine(patient, ward, history, claim))) ?? [];
    return { patient, verdicts };
  });
  await Promise.allSettled(examinations);
  const results = await Promise.all(examinations);
  await Promise.all(
    ward.patients.map((patient) => ward.surviving(patient, () => verifySidecar(patient, claim))),
  );
  const hosts = [await watchDisks(run, history), jobs];
  const urgent = hosts.flatMap(({ needsPerson }) => needsPerson);
  const notes = hosts.flatMap((each) => each.notes);

  if (!run.dryRun) writeSamples(run.directory, history.toStored(run.clock.nowMs()));
  run.store.change((change) => {
    for (const { patient, verdicts } of results) saveAdvice(change, patient, verdicts);
    change.state.advice = notes;
    if (!ward.failure) trackBlindSpots(run, change, results);
  });

  const services = results.map(({ patient, verdicts }) => reportFrom(patient, verdicts));
  const findings = { services, notes, changedHost: run.gate?.changedHost, failure: ward.failure };
  if (urgent.length > 0) return { ...findings, stop: "needs-human", reason: urgent.join("; ") };
  return services.length > 0 || Object.values(listJobs(run.directory)).flat().length > 0
    ? { ...findings, stop: overallStop(services) }
    : { ...findings, stop: "unverified", reason: "there is no service to watch" };
}

async function examine(patient: Case, ward: Ward, history: SeriesStore, claim: Claim): Promise<Verdict[]> {
  const { run, name } = patient;
  // What an earlier run left unfinished is the watchdog's to settle.
  if (!patient.found.unfinished) catchUpOnRecord(patient);
  if (patient.assessment.serving.length === 0) return [];
  const sampler = new Sampler({
    service: patient.subject.service,
    serving: () => patient.assessment.serving,
    pulse: withPulse(patient.record, patient.firstProbes ?? [], patient.memory, "healthy"),
    inventory: run.inventory,
    scrub: run.scrub,
    clock: run.clock,
    series: history,
  });
  const findings = await sampler.takeAll();
  await tendReleases(patient);
  if (patient.hold()) return findings.map((finding) => ({ finding }));

  const causes = await Promise.all(
    ward
      .ancestorsOf(name)
      .map((each) => ward.bed(each).confirmed.then(() => ward.bed(each).patient.asDependency())),
  );
  const blocked = planForDependent(name, causes, 0, 0);
  const verdicts: Verdict[] = [];
  for (const finding of findings) {
    if (blocked && finding.watch && finding.key !== "memory" && finding.verdict === "found") {
      // A queue stands still while its database is down. Its time starts over when that is back.
      sampler.forget(finding);
      verdicts.push({ finding: { ...finding, sentence: `${finding.sentence}; ${blocked.reason}` } });
      continue;
    }
    const treat = (): Promise<Verdict> =>
      treatFinding(patient, finding, sampler, {
        afterAction: (action) => reconnectSidecars(patient, action, ward),
      });
    // While a replica is down, or after this pass's one remedy, the samples no longer describe the service.
    const { diagnosis } = patient;
    const mayAct =
      !finding.watch?.try.length || (diagnosis.kind === "healthy" && !diagnosis.partly && !patient.acted);
    const verdict =
      finding.verdict !== "found"
        ? await treat()
        : mayAct
          ? await claim(name, () => run.withLock(treat))
          : undefined;
    verdicts.push(verdict ?? { finding });
  }
  for (const key of Object.keys(patient.record.findings ?? {})) {
    const gone: Finding = { key, verdict: "clear", sentence: `${key} is no longer watched`, targets: [] };
    if (!findings.some((each) => each.key === key || each.verdict === "unknown")) settle(patient, gone);
  }
  return verdicts;
}

/** One that was restarted along with its network's owner may have been examined before that. */
async function verifySidecar(patient: Case, claim: Claim): Promise<void> {
  if (!patient.acted || !patient.assessment.containers.some(({ networkOwner }) => networkOwner)) return;
  if ((await patient.verify()).kind !== "healthy") return;
  await claim(patient.name, () =>
    patient.run.withLock(async () => closeRecovered(patient, { affected: [] })),
  );
}

/** A service that is down or held cannot answer, which neither raises the trouble nor ends it. */
function trackBlindSpots(run: Run, change: Change, results: { patient: Case; verdicts: Verdict[] }[]): void {
  const isUp = ({ patient }: { patient: Case }): boolean =>
    patient.diagnosis.kind === "healthy" && !patient.hold();
  const unread = results
    .filter(isUp)
    .flatMap(({ patient, verdicts }) =>
      verdicts.filter(isBlindSpot).map(({ finding }) => `${patient.name}: ${finding.sentence}`),
    );
  const wasBlind = ({ patient }: { patient: Case }): boolean =>
    change.state.troubles.signals?.reason.includes(`${patient.name}: `) ?? false;
  if (unread.length === 0 && results.some((result) => !isUp(result) && wasBlind(result))) return;
  trackTrouble(
    run,
    change,
    "signals",
    unread[0] && `heal cannot observe ${listed(unread, 3)}\nNext: heal smart --dry-run`,
  );
}

/** Only a source that the policy asks for is worth a person's sleep. */
function isBlindSpot({ finding }: Verdict): boolean {
  return finding.verdict === "unknown" && finding.watch !== undefined;
}

/** What is worth saying. A signal that has only just crossed its bound is not, unless a remedy awaits its verdict. */
function remarksOf({ record }: Case, verdicts: Verdict[]): string[] {
  return verdicts
    .filter(
      ({ finding: { key, verdict } }) =>
        verdict !== "clear" && (verdict !== "undecided" || record.findings?.[key]),
    )
    .map(({ finding }) => finding.sentence);
}

function reportFrom(patient: Case, verdicts: Verdict[]): ServiceReport {
  const base = reportOf(patient);
  const remarks = remarksOf(patient, verdicts);
  if (patient.diagnosis.kind !== "healthy" || base.state === "held") {
    const reason = [
      base.state === "failing" ? `${base.reason}; left to the watchdog` : base.reason,
      ...remarks,
    ].join("; ");
    return { ...base, reason };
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
    Object.keys(patient.record.findings ?? {}).length > 0;
  return degraded
    ? { ...base, state: "degraded", reason: reason || patient.diagnosis.reason }
    : { ...base, reason: reason || base.reason };
}

function saveAdvice(change: Change, patient: Case, verdicts: Verdict[]): void {
  const record = editRecord(change.state, patient.name);
  // In the daemon, a watchdog pass may have looked since.
  if (!record.unfinished && record.last?.atMs === patient.found.last?.atMs)
    remember(change, patient.name, patient.memory);
  record.advice = remarksOf(
    patient,
    verdicts.filter((verdict) => verdict.finding.verdict !== "unknown" || isBlindSpot(verdict)),
  );
  if (verdicts.length > 0) record.pulse = undefined;
  const { state, reason } = reportOf(patient);
  // The watchdog's word on whether it runs stands, where there is one.
  record.last ??= { state, reason, atMs: change.nowMs, policyFile: patient.run.policy.file };
}
