import { isSatisfied } from "../incident/dependencies.ts";
import { holdOn } from "../incident/holds.ts";
import type { Seen } from "../incident/observation.ts";
import { ancestorsOf } from "../incident/roster.ts";
import { listJobs } from "../jobs/list.ts";
import type { Container } from "../model/container.ts";
import { overallStop } from "../model/report.ts";
import type { Finding } from "../model/signal.ts";
import { incidentOf } from "../model/state.ts";
import { readSamples, writeSamples } from "../store/samples.ts";
import { withPulse } from "../trends/pulse.ts";
import { Sampler } from "../trends/sampler.ts";
import { SeriesStore, type Stored } from "../trends/series-store.ts";
import { watchDisks } from "./disk-watch.ts";
import { watchJobs } from "./job-watch.ts";
import { FOLLOW } from "./profiles.ts";
import { Reconciler } from "./reconciler.ts";
import type { Loop, LoopResult, Run } from "./run.ts";
import { type Examined, reportFrom, saveAdvice, trackBlindSpots, type Verdict } from "./smart-report.ts";
import type { Work } from "./work.ts";

/** One slow pass: is everything that runs also getting anywhere? With `only`, an early look at those services alone. */
export function slowPass(only?: string[]): Loop {
  return { name: "smart", body: (run) => pass(run, only) };
}

async function pass(run: Run, only: string[] | undefined): Promise<LoopResult> {
  const { ports, gate } = run;
  // Jobs need no engine, so they come first.
  const jobs = only ? undefined : await watchJobs(run);
  const series = new SeriesStore(readSamples<Stored>(ports.directory));
  // What fails outright is the watchdog's to repair.
  const reconciler = new Reconciler(run, { profileOf: () => FOLLOW });
  const names = await reconciler.begin(({ service }) => !only || only.includes(service.name));
  const examinations = names.map((name) => examine(name, run, reconciler, series));
  await Promise.allSettled(examinations);
  await reconciler.drain();
  const results = (await Promise.all(examinations)).map(({ name, verdicts, againAtMs }) => {
    const seen = reconciler.works.get(name)?.seen;
    const current = verdicts.filter(({ finding }) => !wentAwayUnread(finding, seen));
    return { name, againAtMs, seen, verdicts: current, base: reconciler.reportOf(name) };
  });

  const hosts = jobs ? [await watchDisks(run, series), jobs] : [];
  const urgent = hosts.flatMap(({ needsPerson }) => needsPerson);
  const notes = hosts.flatMap((each) => each.notes);
  if (gate) writeSamples(ports.directory, series.toStored(ports.clock.nowMs()));
  const { failure } = reconciler;
  await run.records.write((change) => {
    for (const result of results) saveAdvice(change, result);
    if (only) return;
    change.state.advice = notes;
    if (!failure) trackBlindSpots(ports, change, results);
  });

  const services = results.map((each) => reportFrom(each, run.records.get(each.name)));
  const again = results.flatMap(({ name, againAtMs }) =>
    againAtMs === undefined ? [] : [{ name, atMs: againAtMs }],
  );
  const findings = {
    services,
    notes,
    again,
    failure,
    changedHost: gate?.changedHost,
    partial: only !== undefined,
  };
  if (urgent.length > 0) return { ...findings, stop: "needs-human", reason: urgent.join("; ") };
  return services.length > 0 || Object.values(listJobs(ports.directory)).flat().length > 0
    ? { ...findings, stop: overallStop(services) }
    : { ...findings, stop: "unverified", reason: "there is no service to watch" };
}

async function examine(
  name: string,
  run: Run,
  reconciler: Reconciler,
  series: SeriesStore,
): Promise<Pick<Examined, "name" | "verdicts" | "againAtMs">> {
  const { ports, records } = run;
  await reconciler.queue.settled([name]);
  const work = reconciler.works.get(name);
  if (!work?.seen || work.claimedBy || work.seen.assessment.serving.length === 0)
    return { name, verdicts: [] };
  let seen: Seen = work.seen;
  const { record = records.get(name), probes = [] } = work.first ?? {};
  const pulse = withPulse(record, probes, seen.memory, "healthy");
  const sampler = new Sampler({
    ...ports,
    service: seen.subject.service,
    serving: () => seen.assessment.serving,
    pulse,
    series,
  });
  const findings = await sampler.takeAll();
  const { againAtMs } = sampler;
  if (holdOn(name, ports.policy, ports.store.read(), ports.clock.nowMs()))
    return { name, againAtMs, verdicts: findings.map((finding) => ({ finding })) };

  const verdicts: Verdict[] = [];
  const hasActed = (): boolean =>
    [work.progress.actions, ...verdicts.map(({ actions = [] }) => actions)]
      .flat()
      .some(({ outcome }) => outcome !== "denied");
  const treat = async (found: Finding): Promise<Verdict> => {
    let latest = found;
    let isForgotten = false;
    // After a remedy, what was sampled before it says nothing more.
    const current = async (look: Seen, { progress }: Work): Promise<Finding> => {
      seen = look;
      if (!progress.actions.some(({ outcome }) => outcome === "done")) return found;
      if (!isForgotten) sampler.forget(found);
      isForgotten = true;
      const retaken = look.diagnosis.kind === "healthy" ? await sampler.retake(found.key) : undefined;
      latest =
        retaken?.verdict === "clear"
          ? retaken
          : {
              ...found,
              verdict: "undecided",
              sentence: `${found.sentence}; a later pass will judge the remedy`,
            };
      return latest;
    };
    const refusal = hasActed() ? "it has had this pass's one remedy" : undefined;
    const { report, progress } = await reconciler.treat(name, { refusal }, current);
    return {
      finding: latest,
      stop: report?.stop,
      actions: progress.actions,
      healed: report?.state === "healed" ? found.sentence : undefined,
    };
  };

  for (const finding of findings) {
    const cause =
      finding.watch && finding.key !== "memory" && finding.verdict === "found"
        ? await failingDependency(name, reconciler)
        : undefined;
    // A queue stands still while its database is down. Its time starts over when that is back.
    if (cause) sampler.forget(finding);
    if (cause)
      verdicts.push({ finding: { ...finding, sentence: `${finding.sentence}; waits for ${cause}` } });
    else
      verdicts.push(
        finding.verdict === "found" || incidentOf(records.get(name), finding.key)
          ? await treat(finding)
          : { finding },
      );
  }
  for (const key of Object.keys(records.get(name).findings ?? {})) {
    if (!findings.some((each) => each.key === key || each.verdict === "unknown"))
      await treat({ key, verdict: "clear", sentence: `${key} is no longer watched`, targets: [] });
  }
  // A remedy may have left the service itself unwell, and what could not be read may have gone away.
  if (verdicts.some(({ actions, finding }) => actions?.length || finding.verdict === "unknown"))
    reconciler.queue.add(name);
  return { name, verdicts, againAtMs };
}

/** A container that was stopped or replaced during the pass shows no fault of the source that reads it. */
function wentAwayUnread({ verdict, targets }: Finding, seen: Seen | undefined): boolean {
  const serves = ({ run }: Container): boolean =>
    seen?.assessment.serving.some((each) => each.run === run) ?? true;
  return verdict === "unknown" && !targets.every(serves);
}

async function failingDependency(name: string, { observer }: Reconciler): Promise<string | undefined> {
  const { roster } = observer;
  const looks = await Promise.all(
    ancestorsOf(name, roster.subjects).map((each) => observer.neighbour(each, roster)),
  );
  return looks.find((look) => look && !isSatisfied(look, name))?.subject.service.name;
}
