import pLimit from "p-limit";
import { holdOn } from "../incident/holds.ts";
import { rosterOf } from "../incident/roster.ts";
import { containersOf, interestIn } from "../incident/selection.ts";
import type { Outcome } from "../model/action.ts";
import type { Container, ContainerSummary, Snapshot } from "../model/container.ts";
import { imageText } from "../model/history.ts";
import type { Service } from "../model/policy.ts";
import { listed } from "../model/text.ts";
import { stopsDeploy, TRIAL_WORDS, type TrialReport } from "../model/trial.ts";
import { buildCommand, pullCommand, withBuilders } from "../releases/trial/images.ts";
import { releaseObstacle, schemaObstacle, serviceObstacle } from "../releases/trial/obstacles.ts";
import { imageNameOf } from "../releases/trial/project.ts";
import { type Run, untimed, whileDeploying } from "./run.ts";
import { TrialChecks } from "./trial-checks.ts";
import { type Planned, TrialPlanner, type TrialRequest } from "./trial-plans.ts";
import { notMade, runTrial, type Trial } from "./trial-run.ts";

interface Candidate extends Trial {
  plan: Planned;
  running: Container[];
  /** With its id, once the image is there. */
  image?: string;
}

/** Tries the next release of each service that `pick` chooses. Gives each one's result, or why it had no trial. */
export async function makeTrials(
  run: Run,
  pick: (service: Service) => boolean,
  request: TrialRequest,
): Promise<Map<string, TrialReport>> {
  const { ports, records, claims } = run;
  const chosen = (all: ContainerSummary[]): Service[] =>
    rosterOf(ports.policy, all, ports.store.read()).flatMap(({ service, watched }) =>
      watched && pick(service) ? service : [],
    );
  const snapshot = await ports.reader.snapshot((all) =>
    chosen(all).flatMap(({ selector }) => interestIn(selector, all)),
  );
  const services = chosen(snapshot.listed);
  const reports = new Map<string, TrialReport>();
  let candidates: Candidate[] = [];
  /** Takes every candidate through one step. A report ends its part. */
  const advance = async (step: (each: Candidate) => Promise<TrialReport | undefined>): Promise<void> => {
    await pLimit(ports.policy.limits.parallel).map(candidates, async (each) => {
      const report = run.signal.aborted ? notMade("heal was stopped") : await step(each);
      if (report) reports.set(each.service.name, { image: each.image, ...report });
    });
    candidates = candidates.filter(({ service }) => !reports.has(service.name));
  };

  const planner = new TrialPlanner(run, request, snapshot.listed);
  for (const service of services) {
    const found = await candidateOf(run, service, snapshot, planner);
    if (typeof found === "string") reports.set(service.name, notMade(found));
    else candidates.push(found);
  }
  const all = candidates;
  const failure = await fetchImages(run, candidates, request);
  await advance(async (each) => (failure ? notMade(failure) : admit(run, each)));
  const jobs = new Map<string, Promise<Outcome>>();
  // One at a time, since two migrations must not meet.
  const inTurn = pLimit(1);
  await advance((each) => inTurn(() => runJobs(run, each, jobs)));
  await untimed(run, async () => {
    await advance(async (each) =>
      [...reports.values()].some(stopsDeploy)
        ? notMade("another service's trial has stopped the deploy")
        : withCaveats(await runTrial(run, each), each.plan),
    );
    await Promise.all(all.map(({ checks }) => checks.settled()));
  });
  if (claims && reports.size > 0)
    await records.write(({ state, audit }) => {
      for (const [service, { outcome, reason }] of reports) {
        claims.drop(state, service);
        audit({
          kind: "step",
          loop: run.loop,
          service,
          text: `${TRIAL_WORDS[outcome]}: ${reason}`,
        });
      }
    });
  return new Map(services.flatMap(({ name }) => [...reports].filter(([each]) => each === name)));
}

async function candidateOf(
  run: Run,
  service: Service,
  snapshot: Snapshot,
  planner: TrialPlanner,
): Promise<Candidate | string> {
  const { policy, store, clock, ownIds } = run.ports;
  const running = containersOf(service.selector, snapshot).filter(({ status }) => status === "running");
  const live = running.find(({ health }) => health?.status !== "unhealthy") ?? running[0];
  if (!live) return "no container of it runs, so there is no live release to protect or to compare with";
  const nowMs = clock.nowMs();
  const hold = holdOn(service.name, policy, store.read(), nowMs);
  const plan = serviceObstacle(service, live, { hold, ownIds, nowMs }) ?? (await planner.plan(live));
  if (typeof plan === "string") return plan;
  const checks = new TrialChecks(run, service, live);
  return releaseObstacle(service, plan.next, snapshot.listed) ?? { service, live, running, plan, checks };
}

/** Pulls and builds as the command would. Gives the reason if that fails. */
async function fetchImages(
  run: Run,
  candidates: Candidate[],
  { image }: TrialRequest,
): Promise<string | undefined> {
  // One command, and so one project, stands behind all of them.
  const [first] = candidates;
  if (!first || !run.gate) return undefined;
  const { inventory } = run.ports;
  const fetch = async (what: string, argv: string[] | undefined): Promise<string | undefined> => {
    const outcome = argv && (await runFirst(run, first.service, what, argv));
    return outcome?.outcome === "done" ? undefined : outcome?.detail;
  };
  const failure =
    image && !(await inventory.image(image)) && (await fetch("the pull", ["docker", "pull", "--", image]));
  if (failure || !first.plan.source) return failure || undefined;
  const { up, project } = first.plan.source;
  const own = image ? [] : candidates.flatMap(({ plan }) => plan.source?.service ?? []);
  const names = withBuilders(up, project, [
    ...own,
    ...candidates.flatMap(({ plan }) => [...plan.jobs.keys()]),
  ]);
  for (const [what, commandFor] of [
    ["the pull", pullCommand],
    ["the build", buildCommand],
  ] as const) {
    const images = await Promise.all(names.map((name) => inventory.image(imageNameOf(project, name))));
    const argv = commandFor(
      up,
      project,
      names,
      names.filter((_, index) => !images[index]),
    );
    const failure = await fetch(what, argv);
    if (failure) return failure;
  }
  return undefined;
}

/** What can be decided only with the image at hand, and by asking the live container. */
async function admit({ ports, gate }: Run, candidate: Candidate): Promise<TrialReport | undefined> {
  const { plan, live, running, checks } = candidate;
  const { up, project, service } = plan.source ?? {};
  const isFetched =
    up &&
    project &&
    service &&
    [pullCommand, buildCommand].some((each) => each(up, project, withBuilders(up, project, [service]), []));
  const planned: TrialReport = { outcome: "planned", reason: `would try ${plan.image} beside ${live.name}` };
  const image = await ports.inventory.image(plan.image);
  if (!gate && (isFetched || !image))
    return { ...planned, reason: `${planned.reason}, once it is built or pulled` };
  if (!image) return notMade(`the engine has no image ${plan.image}. Pull or build it first`);
  candidate.image = imageText(plan.image, image.id);
  if (running.every((each) => each.imageId === image.id && plan.sameSettings(each)))
    return { outcome: "not-needed", reason: "neither its image nor its configuration has changed" };
  const next = { ...plan.next, labels: { ...image.labels, ...plan.next.labels } };
  const obstacle = schemaObstacle(live, next.labels) ?? (await checks.choose(next));
  if (obstacle) return notMade(obstacle);
  return gate ? undefined : planned;
}

/** `done` holds the jobs that have run, since several services may await one. */
async function runJobs(
  run: Run,
  { service, plan }: Candidate,
  done: Map<string, Promise<Outcome>>,
): Promise<TrialReport | undefined> {
  for (const [job, argv] of plan.jobs) {
    const ran = done.get(job) ?? runFirst(run, service, `the job ${job}`, argv);
    done.set(job, ran);
    const { outcome, detail } = await ran;
    if (outcome !== "done")
      return outcome === "denied" ? notMade(detail) : { outcome: "failed", reason: detail };
  }
  return undefined;
}

async function runFirst(run: Run, service: Service, what: string, argv: string[]): Promise<Outcome> {
  const { gate, ports } = run;
  if (!gate) return { outcome: "denied", detail: "a dry run starts nothing" };
  ports.progress(`Running ${what} before the trial`);
  const request = { reason: `${what}, before a trial`, service: service.name, allowedBy: service };
  return whileDeploying(run, () =>
    gate.perform({ kind: "before-trial", name: "trial", what, argv }, request),
  );
}

/** Adds what a person has to know of a failure. */
async function withCaveats(report: TrialReport, { changedNeeds, jobs }: Planned): Promise<TrialReport> {
  if (!stopsDeploy(report)) return report;
  const changed = listed(await changedNeeds());
  const sentences = [
    report.reason,
    changed &&
      `It ran against the live ${changed}, which this deploy changes too: if it needs that change, deploy that first`,
    jobs.size > 0 && `Before it, heal ran ${listed([...jobs.keys()])}, whose changes stay`,
  ];
  return { ...report, reason: sentences.filter(Boolean).join(". ") };
}
