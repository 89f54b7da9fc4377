import pLimit from "p-limit";
import { keepsReleases } from "../incident/allowlist.ts";
import { looksDuringDeploy } from "../incident/look.ts";
import type { Profile } from "../incident/observation.ts";
import { declared } from "../incident/projects.ts";
import { noteDeploy } from "../incident/removal.ts";
import type { Subject } from "../incident/roster.ts";
import { isStandIn } from "../incident/selection.ts";
import type { Outcome } from "../model/action.ts";
import { describeHolder } from "../model/claim.ts";
import { type ActionReport, type Iteration, overallStop, type ServiceReport } from "../model/report.ts";
import { claimForDeploy } from "./deploy-claim.ts";
import { condensedLog } from "./logs.ts";
import { DEPLOY, FOLLOW } from "./profiles.ts";
import { Reconciler } from "./reconciler.ts";
import { type Loop, type LoopResult, type Run, whileDeploying } from "./run.ts";
import { stoppedByTrial, trialsBefore } from "./trial-loop.ts";
import { notice } from "./troubles.ts";
import type { Work } from "./work.ts";

export interface Deploy {
  /** None: every service. */
  services: string[];
  /** Unset where the deploy has happened already. */
  command?: string[];
  /** How long to wait for other runs that have claimed them. */
  waitMs: number;
}

type Scope = (name: string) => boolean;

/** Runs the deploy if there is one, then checks, repairs and checks again, three times at most. */
export function postDeploy(deploy: Deploy): Loop {
  return { name: "post-deploy", concurrent: true, body: (run) => deployAndCheck(run, deploy) };
}

async function deployAndCheck(run: Run, { services: names, command, waitMs }: Deploy): Promise<LoopResult> {
  const claim = await claimForDeploy(run, names, command !== undefined, waitMs);
  if (claim.rival)
    return {
      stop: "unverified",
      reason: `its services are claimed by ${describeHolder(claim.rival)}`,
      services: [],
      partial: true,
    };
  const inScope: Scope = (name) => names.length === 0 || names.includes(name);
  if (command) await recordRunning(run, inScope);
  const trials = command && (await trialsBefore(run, inScope, command));
  const stopped = trials && (await stoppedByTrial(run, trials));
  if (stopped) return stopped;
  const beganMs = run.ports.clock.nowMs();
  const first = command && (await runCommand(run, inScope, command));
  await claim.dropDependencies();

  run.ports.progress("Waiting for the services to be ready");
  const { services, failure, works } = await check(
    run,
    inScope,
    command,
    (name, work) => names.includes(name) || wasStoppedSince(work, beganMs),
  );
  // A labelled container is known by name only while it exists.
  for (const name of names.filter((each) => !services.some((service) => service.name === each)))
    services.push({
      name,
      state: "failing",
      reason: "missing: heal watches no container of this name",
      actions: [],
      stop: "needs-human",
    });
  for (const service of services) service.trial = trials?.get(service.name);

  const last = services.flatMap(({ actions }) => actions).find((each) => was("redeploy", each)) ?? first;
  if (last && last.outcome !== "done" && last.outcome !== "planned")
    return { services, failure, stop: "needs-human", reason: last.detail };
  if (
    services.every(({ name, state }) => state === "held" && works.get(name)?.seen?.diagnosis.kind === "held")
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

/** With no timer on the host, this is the only chance to record what a rollback would need. */
async function recordRunning(run: Run, inScope: Scope): Promise<void> {
  if (!run.gate) return;
  const before = new Reconciler(run, { profileOf: () => ({ faults: [] }) });
  await before.begin(({ service }) => inScope(service.name) && keepsReleases(service));
  await before.drain();
  if (before.failure) throw before.failure;
}

async function runCommand(run: Run, inScope: Scope, argv: string[]): Promise<Outcome> {
  const { gate, ports, records, signal } = run;
  if (!gate) return { outcome: "planned", detail: "the deploy command was not run" };
  if (signal.aborted)
    return { outcome: "denied", detail: "heal was stopped before it ran the deploy command" };

  ports.progress("Running the deploy command");
  const fromMs = ports.clock.nowMs();
  await records.write(({ state }) => noteDeploy(state, fromMs));
  const reason = `a deploy with ${ports.scrub(argv[0] ?? "")}`;
  const outcome = await whileDeploying(run, () => gate.perform({ kind: "deploy", argv }, { reason }));
  const deployed = [...ports.store.read().services.keys()].filter((name) => inScope(name));
  ports.recordLooks(looksDuringDeploy(deployed, fromMs, ports.clock.nowMs()));
  await records.write((change) => {
    noteDeploy(change.state, fromMs, change.nowMs);
    if (outcome.outcome !== "done") notice(ports, change, `A deploy failed: ${outcome.detail}.`);
  });
  return outcome;
}

/** `isExpected` says whether a service that does not run counts against the deploy. */
async function check(
  run: Run,
  inScope: Scope,
  command: string[] | undefined,
  isExpected: (name: string, work: Work | undefined) => boolean,
): Promise<Pick<LoopResult, "services" | "failure"> & { works: Map<string, Work> }> {
  const iterations = new Map<string, Iteration[]>();
  const noteIteration = async (name: string, work: Work): Promise<void> => {
    const earlier = iterations.get(name) ?? [];
    const actions = work.progress.actions.slice(earlier.flatMap((each) => each.actions).length);
    if (earlier.length === 0 || actions.some(({ outcome }) => outcome !== "denied"))
      iterations.set(name, [...earlier, await iterationOf(run, name, work, actions)]);
  };
  const did = (action: string): boolean =>
    [...reconciler.works.values()].some(({ progress }) => progress.actions.some((each) => was(action, each)));
  let passedBefore: string[] = [];
  const profileOf = (name: string): Profile => {
    if (!inScope(name)) return FOLLOW;
    const refusal = passedBefore.includes(name)
      ? "it began to fail when the deploy command was run again"
      : undefined;
    // The command deploys every service, so it runs again only once, and never after a rollback.
    return {
      ...DEPLOY,
      refusal,
      endsAtMs: run.deadline?.atMs,
      redeploy: did("redeploy") || did("rollback") ? undefined : command,
    };
  };
  const mayRedeploy =
    command &&
    declared(run.ports.policy).some(({ allow }) => allow.some(({ action }) => action === "redeploy"));
  const reconciler: Reconciler = new Reconciler(run, {
    profileOf,
    beforeRepair: noteIteration,
    around: mayRedeploy ? pLimit(1) : undefined,
  });
  const { works } = reconciler;
  const pick = ({ service }: Subject): boolean => inScope(service.name);
  const names = await reconciler.begin(pick);
  await reconciler.drain();

  // A service that had passed may have been replaced since, by another one's redeploy.
  if (did("redeploy")) {
    passedBefore = names.filter((name) => works.get(name)?.seen?.diagnosis.kind === "healthy");
    for (const work of works.values()) work.cache.pages = undefined;
    await reconciler.begin(({ service }) => passedBefore.includes(service.name));
    await reconciler.drain();
  }
  const followers = [...works].filter(
    ([name, { report }]) =>
      !names.includes(name) && (report?.actions.length || (report?.state === "failing" && report.stop)),
  );
  const services = await Promise.all(
    [...names, ...followers.map(([name]) => name)].map(async (name) => {
      const work = works.get(name);
      if (work) await noteIteration(name, work);
      return asVerdict(
        { ...reconciler.reportOf(name), iterations: iterations.get(name) },
        work,
        isExpected(name, work),
      );
    }),
  );
  return { services, failure: reconciler.failure, works };
}

function was(action: string, report: ActionReport): boolean {
  return report.action === action && report.outcome !== "denied";
}

async function iterationOf(
  { ports }: Run,
  name: string,
  { seen, report }: Work,
  actions: ActionReport[],
): Promise<Iteration> {
  const { kind = "unknown", reason = report?.reason ?? "" } = seen?.diagnosis ?? {};
  const verdict = kind === "healthy" ? "pass" : kind === "failing" ? "fail" : "unknown";
  ports.progress(`${name}: ${kind === "healthy" ? "passes" : kind}: ${reason}`);
  const log = seen && verdict === "fail" ? await condensedLog(seen, ports) : undefined;
  return { atMs: ports.clock.nowMs(), actions, verdict, reason, pages: seen?.pages ?? [], log };
}

function wasStoppedSince(work: Work | undefined, sinceMs: number): boolean {
  return work?.seen?.assessment.containers.some(({ finishedAtMs = 0 }) => finishedAtMs >= sinceMs) ?? false;
}

/** CI goes green only on a pass: neither a pause nor a wait that was cut short may hide a failure. */
function asVerdict(report: ServiceReport, work: Work | undefined, isExpected: boolean): ServiceReport {
  const unverified: ServiceReport = { ...report, state: "unknown", stop: "unverified" };
  if (!work?.seen) return unverified;
  const { diagnosis, assessment } = work.seen;
  if (diagnosis.kind === "failing" || report.state === "failing")
    return { ...report, state: "failing", stop: report.stop ?? "needs-human" };
  if (diagnosis.kind === "healthy")
    return assessment.containers.some(isStandIn) ? { ...report, state: "emergency" } : report;
  // What a person stopped is no fault of a deploy, unless it was to be checked or went down with the deploy.
  const isUnchecked = isExpected && assessment.serving.length === 0;
  return diagnosis.kind === "held" && diagnosis.hold !== "deploy" && !isUnchecked ? report : unverified;
}
