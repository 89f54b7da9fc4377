import { holdOn } from "../incident/holds.ts";
import { standingOf } from "../jobs/list.ts";
import { endedJobs, finishJob, readPulse, runningJobs } from "../jobs/registry.ts";
import { Adviser } from "../jobs/second-opinion.ts";
import { type Marks, readMarks, readSigns, saveMarks } from "../jobs/signs.ts";
import { reportStrays } from "../jobs/stray-watch.ts";
import { judgeJob, type Verdict } from "../jobs/verdict.ts";
import type { TroubleKind } from "../model/incident.ts";
import type { Job } from "../model/job.ts";
import { uptimeMs } from "../store/process.ts";
import type { Run } from "./run.ts";
import { clearTrouble, notice, raiseTrouble } from "./troubles.ts";

export interface JobFindings {
  /** Sentences for the status and the digest. None is in both lists. */
  notes: string[];
  needsPerson: string[];
}

interface Watch {
  run: Run;
  marks: Marks;
  adviser?: Adviser;
}

type Finding = { text: string; needsPerson?: boolean };

/** The smart pass's look at registered jobs and at strays. */
export async function watchJobs(run: Run): Promise<JobFindings> {
  const { directory, policy } = run.ports;
  const { jobs, damaged } = runningJobs(directory);
  const model = policy.jobs?.secondOpinion;
  const watch: Watch = {
    run,
    marks: readMarks(directory),
    adviser: model && new Adviser(model, { ...run.ports, signal: run.signal }),
  };
  const [strays, looks] = await Promise.all([
    reportStrays(
      run.ports,
      jobs.filter((job) => standingOf(job) !== "lost"),
    ),
    Promise.all(jobs.map((job) => watchJob(job, watch))),
  ]);
  if (run.gate) {
    saveMarks(directory, watch.marks, jobs);
    const names = runningJobs(directory).jobs.map(({ name }) => name);
    for (const kind of Object.keys(run.ports.store.read().troubles)) {
      const name = /^job:(.*)/.exec(kind)?.[1];
      if (name && !names.includes(name)) resolve(run, name, "has ended");
    }
  }
  const findings = looks.flatMap((look) => look ?? []);
  return {
    notes: [
      ...findings.filter(({ needsPerson }) => !needsPerson).map(({ text }) => text),
      ...damaged.map(
        (file) => `${file} is damaged, so its job is not watched: remove it once the job has ended.`,
      ),
      ...strays,
    ],
    // The pass joins these into one sentence.
    needsPerson: findings.filter(({ needsPerson }) => needsPerson).map(({ text }) => text.replace(/\.$/, "")),
  };
}

async function watchJob(job: Job, watch: Watch): Promise<Finding | undefined> {
  const { run } = watch;
  const about = `The job ${job.name}`;
  const standing = standingOf(job);
  if (standing === "unknown") {
    return { text: `${about} cannot be seen from here: run heal as root, in the job's PID namespace.` };
  }
  if (standing === "lost") {
    // It may have ended properly since the list was read.
    const isRecorded = endedJobs(run.ports.directory).some(({ id }) => id === job.id);
    if (run.gate)
      finishJob(run.ports.directory, job, { outcome: "lost", endedAtMs: run.ports.clock.nowMs() });
    if (isRecorded) return undefined;
    return { text: `${about} and its \`heal job run\` are gone, and how it ended is not known.` };
  }
  const verdict = await judge(job, watch);
  const text = `${about} ${verdict.reason}`;
  if (verdict.kind === "moving" && run.gate) resolve(run, job.name, "moves again");
  if (verdict.kind === "moving") return verdict.partlyBlind ? { text: `${text}.` } : undefined;
  if (verdict.kind === "unknown") return { text: `${text}.`, needsPerson: isRaised(run, job.name) };
  const hold = holdOn(undefined, run.ports.policy, run.ports.store.read(), run.ports.clock.nowMs());
  if (hold) return { text: `${text}, and is left alone: the host is ${hold}.` };
  if (!run.gate) return { text: `${text}${verdict.end ? ", and would be ended" : ""}.`, needsPerson: true };
  if (verdict.kind === "stuck") await escalate(job, verdict, watch);
  // A fresh look, since a model may have taken its time.
  const fresh = verdict.end && !run.signal.aborted ? await judge(job, watch) : undefined;
  return fresh?.end ? end(job, fresh, run) : { text: `${text}.`, needsPerson: true };
}

async function judge(job: Job, { run, marks }: Watch): Promise<Verdict> {
  const hasWrapper = standingOf(job) === "running";
  const signs = await readSigns(job, hasWrapper, marks, run.ports);
  return judgeJob(job, { ageMs: uptimeMs() - job.startedUpMs, hasWrapper, signs });
}

async function escalate(job: Job, verdict: Verdict, { run, adviser }: Watch): Promise<void> {
  if (isRaised(run, job.name)) return;
  const excerpt = run.ports.scrub(readPulse(run.ports.directory, job)?.excerpt ?? "");
  const opinion = excerpt && (await adviser?.ask(excerpt, run.ports.clock.nowMs()));
  const next = verdict.end ? "heal ends it, as --end-when-stuck allows." : nextStep(job);
  const text = [`The job ${job.name} ${verdict.reason}.`, excerpt, opinion, next].filter(Boolean).join("\n");
  run.ports.store.change((change) => raiseTrouble(run.ports, change, troubleOf(job.name), text));
}

async function end(job: Job, { kind, reason }: Verdict, run: Run): Promise<Finding> {
  const found = `The job ${job.name} ${reason}`;
  const outcome = await run.gate?.perform({ kind: "end-job", job }, { reason: found });
  if (outcome?.outcome !== "done") {
    const text = `${found}, and was not ended: ${outcome?.detail}.`;
    if (outcome?.needsPerson)
      run.ports.store.change((change) =>
        raiseTrouble(run.ports, change, troubleOf(job.name), `${text}\n${nextStep(job)}`),
      );
    return { text, needsPerson: true };
  }
  const text = `${found}. heal ended it: ${outcome.detail}.`;
  if (kind === "limit") run.ports.store.change((change) => notice(run.ports, change, text));
  finishJob(run.ports.directory, job, {
    outcome: kind === "limit" ? kind : "stuck",
    endedAtMs: run.ports.clock.nowMs(),
  });
  resolve(run, job.name, "has ended");
  return { text };
}

function nextStep({ leader }: Job): string {
  return `Next: heal job list${leader ? `, and to end it: kill -- -${leader.pid}` : ""}`;
}

function resolve(run: Run, name: string, how: string): void {
  if (isRaised(run, name))
    run.ports.store.change((change) =>
      clearTrouble(run.ports, change, troubleOf(name), `The job ${name} ${how}`),
    );
}

function isRaised(run: Run, name: string): boolean {
  return run.ports.store.read().troubles[troubleOf(name)] !== undefined;
}

function troubleOf(name: string): TroubleKind {
  return `job:${name}`;
}
