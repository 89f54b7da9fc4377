import pLimit from "p-limit";
import { keepsReleases } from "../incident/allowlist.ts";
import { askPerson } from "../incident/plan.ts";
import { noteDeploy } from "../incident/removal.ts";
import type { Outcome } from "../model/action.ts";
import { overallStop, type ServiceReport } from "../model/report.ts";
import type { Case } from "./case.ts";
import { condensedLog } from "./container-log.ts";
import type { Run } from "./host.ts";
import { escalate } from "./incidents.ts";
import { condemnRelease, tendReleases } from "./known-good.ts";
import { climb } from "./ladder.ts";
import { saveLastLooks } from "./last-look.ts";
import type { LoopResult } from "./run.ts";
import { reportOf } from "./service-report.ts";
import { type Treatment, Triage } from "./triage.ts";
import { notice } from "./troubles.ts";
import { type Scope, Ward } from "./ward.ts";

export interface Deploy {
  /** None: every service. */
  services: string[];
  /** Unset where the deploy has happened already. */
  command?: string[];
}

/** Runs the deploy if there is one, then checks, repairs and checks again, three times at most. */
export async function postDeploy(run: Run, { services: names, command }: Deploy): Promise<LoopResult> {
  const scope: Scope = (watched) =>
    watched.filter(({ service }) => names.length === 0 || names.includes(service.name));
  const beganMs = run.clock.nowMs();
  const first = command && (await deploy(run, scope, command));

  run.progress("Waiting for the services to be ready");
  const ward = await Ward.admit(run, scope);
  const reports = await new Triage(ward, treatmentFor(ward, command)).treatAll();
  const redeploy = reports
    .flatMap(({ actions }) => actions)
    .find(({ action, outcome }) => action === "redeploy" && outcome !== "denied");
  const services = await Promise.all(
    ward.patients.map(async (patient, index) => {
      const report =
        redeploy && patient.actions.at(-1) !== redeploy ? await checkAgain(patient, ward) : undefined;
      if (patient.iterations.length === 0) await noteIteration(patient);
      return asVerdict(
        patient,
        report ?? (reports[index] as ServiceReport),
        names.includes(patient.name) || wasStoppedSince(patient, beganMs),
      );
    }),
  );
  run.store.change((change) => saveLastLooks(change, ward.patients, services));

  // A labelled container is known by name only while it exists.
  for (const name of names.filter((each) => !ward.watched.has(each))) {
    services.push({
      name,
      state: "failing",
      reason: "missing: heal watches no container of this name",
      actions: [],
      stop: "needs-human",
    });
  }

  const { failure } = ward;
  const last = redeploy ?? first;
  if (last && last.outcome !== "done" && last.outcome !== "planned")
    return { services, failure, stop: "needs-human", reason: last.detail };
  if (
    ward.patients.every(({ diagnosis }) => diagnosis.kind === "held") &&
    services.every(({ state }) => state === "held")
  )
    return {
      services,
      failure,
      stop: "unverified",
      reason: "there is nothing to check: no watched service runs",
    };
  return {
    services,
    failure,
    stop: overallStop(services),
    reason: last?.outcome === "planned" ? last.detail : undefined,
  };
}

async function deploy(run: Run, scope: Scope, argv: string[]): Promise<Outcome> {
  const { gate } = run;
  if (!gate) return { outcome: "planned", detail: "the deploy command was not run" };
  // With no timer on the host, this is the only chance to record what a rollback would need.
  const before = await Ward.admit({ ...run, loop: "watch" }, (...all) =>
    scope(...all).filter(({ service }) => keepsReleases(service)),
  );
  for (const patient of before.patients) {
    await before.bed(patient.name).confirmed;
    await tendReleases(patient);
  }
  run.store.change((change) =>
    saveLastLooks(
      change,
      before.patients,
      before.patients.map((patient) => reportOf(patient)),
    ),
  );
  if (run.signal.aborted)
    return { outcome: "denied", detail: "heal was stopped before it ran the deploy command" };

  run.progress("Running the deploy command");
  const fromMs = run.clock.nowMs();
  run.store.change(({ state }) => noteDeploy(state, fromMs));
  const outcome = await run.whileDeploying(() =>
    gate.chore(undefined, { kind: "deploy", argv }, `a deploy with ${run.scrub(argv[0] ?? "")}`),
  );
  run.store.change(({ state, nowMs }) => noteDeploy(state, fromMs, nowMs));
  if (outcome.outcome !== "done")
    run.store.change((change) => notice(run, change, `A deploy failed: ${outcome.detail}.`));
  return outcome;
}

function treatmentFor({ patients }: Ward, command: string[] | undefined): Treatment {
  const did = (name: string): boolean =>
    patients.some(({ actions }) =>
      actions.some(({ action, outcome }) => action === name && outcome !== "denied"),
    );
  // The command deploys every service, so it may run neither beside another repair nor after a rollback.
  const mayRedeploy =
    command &&
    patients.some(({ subject }) => subject.service.allow.some(({ action }) => action === "redeploy"));
  const turns = pLimit(mayRedeploy ? 1 : Number.POSITIVE_INFINITY);
  const redeploy = (): string[] | undefined => (did("redeploy") || did("rollback") ? undefined : command);
  return (patient, ladder) =>
    turns(async () => {
      if (did("redeploy")) await patient.verify();
      await noteIteration(patient);
      if (patient.diagnosis.kind === "failing" && !["path", "ambiguous"].includes(patient.diagnosis.fault))
        await condemnRelease(patient);
      return climb(patient, { ...ladder, redeploy, afterRepair: noteIteration });
    });
}

/** A service that had passed may have been replaced since, by another one's redeploy. */
async function checkAgain(patient: Case, ward: Ward): Promise<ServiceReport | undefined> {
  if (patient.diagnosis.kind !== "healthy") return undefined;
  const diagnosis = await patient.verify();
  if (diagnosis.kind !== "failing") return reportOf(patient);
  const ending = askPerson("it began to fail when the deploy command was run again");
  await escalate(patient, diagnosis, ending, await ward.affectedBy(patient));
  return reportOf(patient, ending);
}

async function noteIteration(patient: Case): Promise<void> {
  const { run, name, diagnosis, iterations, pages } = patient;
  const verdict = diagnosis.kind === "healthy" ? "pass" : diagnosis.kind === "failing" ? "fail" : "unknown";
  run.progress(`${name}: ${diagnosis.kind === "healthy" ? "passes" : diagnosis.kind}: ${diagnosis.reason}`);
  iterations.push({
    atMs: run.clock.nowMs(),
    actions: patient.actions.slice(iterations.flatMap(({ actions }) => actions).length),
    verdict,
    reason: diagnosis.reason,
    pages,
    log: verdict === "fail" ? await condensedLog(run, patient.culprit) : undefined,
  });
}

function wasStoppedSince({ assessment }: Case, sinceMs: number): boolean {
  return assessment.containers.some(({ finishedAtMs = 0 }) => finishedAtMs >= sinceMs);
}

/** CI goes green only on a pass: neither a pause nor a wait that was cut short may hide a failure. */
function asVerdict(
  { diagnosis, iterations, standsIn, assessment }: Case,
  report: ServiceReport,
  expected: boolean,
): ServiceReport {
  const shown = { ...report, iterations };
  if (diagnosis.kind === "failing") return { ...shown, state: "failing", stop: report.stop ?? "needs-human" };
  if (diagnosis.kind === "healthy") return standsIn ? { ...shown, state: "emergency" } : shown;
  // What a person stopped is no fault of a deploy, unless it was to be checked or went down with the deploy.
  const unchecked = expected && assessment.serving.length === 0;
  return diagnosis.kind === "held" && diagnosis.hold !== "deploy" && !unchecked
    ? shown
    : { ...shown, state: "unknown", stop: "unverified" };
}
