import type { AuditRecord } from "../../../src/model/audit.ts";
import type { EngineEvent } from "../../../src/model/container.ts";
import type { LoopReport } from "../../../src/model/report.ts";
import type { HealProcess } from "../heal-process.ts";
import { type Name, SERVICES, TWIN } from "../history.ts";
import { type Box, isUp, serves } from "../model/box.ts";
import type { Write } from "../model/engine-client.ts";
import { machine } from "../model/machine.ts";
import { RUN_LIMIT_MS, serviceOf, settingOf, subjectOf, type World } from "../world.ts";
import { judgeJobEnd } from "./host.ts";
import { REPAIRS } from "./repairs.ts";
import { type Stop, Truth } from "./truth.ts";
import { excuseUnseenStop, judgeWrite } from "./writes.ts";

/** Promise 0 is the cure of what is curable. */
export type PromiseNumber = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8;

/** What one run has had the chance to know. */
export interface Knowledge {
  lookedAtMs: Map<Box, number>;
  /** What each container was at the latest look. */
  saw: Map<Box, string>;
  stops: Set<Stop>;
  /** Writes of unknown outcome since the latest look. */
  unknown: Set<string>;
}

const STOPS = ["goal-met", "budget-spent", "stalled", "needs-human", "unverified", "skipped"];
const LONGEST_DEPLOY_MS = 10_000;
/** The daemon has written down a stop within this time of its event. */
const NOTED_MS = 15_000;

export const stateOf = (box: Box) => `${box.status} ${box.starts} ${!!box.stopping}`;

/** Judges heal by what the model knows, as it happens. What heal says is a claim to check, never a fact. */
export class Oracle {
  readonly truth: Truth;
  readonly broken: { promise: PromiseNumber; how: string }[] = [];
  /** The escalations and closings that heal has committed to, oldest first. */
  readonly announced: AuditRecord[] = [];
  /** All that heal has committed to the audit log. */
  readonly records: (AuditRecord & { atMs: number })[] = [];
  private readonly knowledge = new Map<HealProcess, Knowledge>();

  constructor(readonly world: World) {
    this.truth = new Truth(world);
    world.engine.onChange = (box) => this.changed(box);
    machine.onSignal = () => judgeJobEnd(this);
  }

  fail(promise: PromiseNumber, how: string) {
    this.world.note(`BROKEN: promise ${promise}: ${how}`);
    this.broken.push({ promise, how });
  }

  knownTo(run: HealProcess) {
    const known = this.knowledge.get(run) ?? {
      lookedAtMs: new Map(),
      saw: new Map(),
      stops: new Set<Stop>(),
      unknown: new Set<string>(),
    };
    this.knowledge.set(run, known);
    return known;
  }

  /** Notes whether the service's checks would pass or fail at this instant. */
  sample(service: Name) {
    const { world, truth } = this;
    const { checks } = world.setting[service];
    const boxes = world.boxesOf(service).filter(({ status }) => status === "running");
    const http = checks === "healthcheck" ? "none" : world.out.names > 0 ? "unknown" : boxes.some(serves);
    const docker = checks === "http" || boxes.some(({ health }) => health?.status === "healthy");
    if (boxes.length > 0 && docker && (http === true || http === "none")) {
      truth.passedAtMs[service] = world.clock.elapsedMs;
      for (const box of boxes) truth.proven.add(box);
    }
    const fails = (box: Box) => box.health?.status === "unhealthy" || box.restartCount >= 3;
    if (boxes.length === 0 || http === false || boxes.some(fails))
      truth.failedAtMs[service] = world.clock.elapsedMs;
  }

  looked(run: HealProcess, boxes: Box[]) {
    const known = this.knownTo(run);
    known.unknown.clear();
    for (const service of SERVICES) this.sample(service);
    // A stop after a pass has checked the service is left to the next, though it may look past it for another's sake.
    const stops = boxes
      .filter((box) => !known.saw.has(box))
      .flatMap((box) => this.truth.stops.get(box) ?? []);
    for (const box of boxes) {
      known.lookedAtMs.set(box, this.world.clock.elapsedMs);
      known.saw.set(box, stateOf(box));
    }
    return () => {
      for (const stop of stops)
        if (this.world.engine.log.shows(stop.event, this.world.clock.nowMs())) known.stops.add(stop);
    };
  }

  heard(run: HealProcess, event: EngineEvent) {
    const { world, truth } = this;
    if (event.action !== "stop") return;
    const sinceMs = world.clock.elapsedMs;
    world.clock.after(NOTED_MS, () => {
      const stop = truth.stops.get(world.engine.boxes.find(({ id }) => id === event.containerId));
      const wasFree = !run.dead && !run.stop.signal.aborted && truth.disturbedUntilMs < sinceMs;
      if (stop && stop.atMs <= sinceMs && wasFree && !stop.engineRestarted) stop.seen = true;
    });
  }

  wrote(run: HealProcess, write: Write, arrives: boolean) {
    judgeWrite(this, run, write, arrives);
  }

  lostReply(run: HealProcess, { verb, target }: Write) {
    this.knownTo(run).unknown.add(`${verb} ${target}`);
  }

  committed(run: HealProcess, records: AuditRecord[]) {
    const { world, truth } = this;
    for (const record of records) {
      const { kind, action = "", text } = record;
      const { service: name } = record;
      this.records.push({ ...record, atMs: world.clock.elapsedMs });
      const service = subjectOf(name) as Name | undefined;
      if (kind === "opened" && record.data?.finding) truth.findings.add(record.incident);
      const ofChecks = !!name && !truth.findings.has(record.incident);
      if (kind !== "step")
        world.note(`heal ${run.pid}: [${kind}] ${name ?? ""} ${action} ${text.split("\n")[0]}`);
      const leavesLadder = kind === "escalated" || action === "rollback" || action === "emergency";
      if (
        leavesLadder &&
        service &&
        world.clock.elapsedMs <= truth.brokeUntilMs[name] + world.clock.jumped.backMs
      )
        truth.spent.add(name);
      if (kind === "intent" && action === "restart")
        truth.restartJournalled.set(service, {
          elapsedMs: world.clock.elapsedMs,
          wallMs: world.clock.nowMs(),
        });
      if (kind === "intent" && action === "restart" && service)
        for (const box of world.boxesOf(service)) excuseUnseenStop(this, run, box);
      if (kind === "outcome" && record.outcome !== "unknown") truth.restartJournalled.delete(service);
      if (kind === "verdict" && text.startsWith("stopped by an operator"))
        for (const box of [...truth.stops.keys(), ...truth.disowned, ...truth.removing])
          if (box.id === record.data?.id) truth.foundStopped.add(box);
      if (kind === "intent" && action === "emergency" && service && truth.staysStopped(service))
        this.fail(5, `an emergency container undid the stop and removal of ${service}`);
      if (kind === "intent" && action === "undo-swap" && text.includes("cut short"))
        truth.cutShortAtMs[service] = world.clock.elapsedMs;
      if (kind === "denied") world.count("denials");
      if (record.data?.budgetFromMs && service) this.newBudget(run, name);
      if (kind === "escalated" || kind === "closed") this.announced.push(record);
      if (kind === "closed" && ofChecks) this.requirePass(run, service, "closed its incident");
      if (kind === "intent" && name && REPAIRS.includes(action)) this.charged(name, action);
      if (kind === "closed" && ofChecks) {
        truth.tries[name] = [];
        truth.spent.delete(name);
      }
    }
  }

  audited(run: HealProcess, records: AuditRecord[]) {
    const { truth } = this;
    const atMs = this.world.clock.elapsedMs;
    for (const { kind, service, action = "", outcome, incident } of records) {
      if (kind === "intent")
        truth.intents.push({
          run,
          service,
          action,
          atMs,
          budgetAtMs: truth.budgetNowMs,
          paused: truth.isPaused(service),
          ending: run.stop.signal.aborted,
          wallMs: this.world.clock.nowMs(),
          forFinding: truth.findings.has(incident),
          besideClaim:
            action === "prune" &&
            this.world
              .openStore()
              .store.read()
              .claims.some(({ lease }) => this.world.leases.has(lease)),
          writes: 0,
          open: true,
        });
      if (kind !== "outcome") continue;
      for (const intent of truth.intents.filter((each) => each.service === service)) {
        // Jobs and the prune have no service, and their runs no claim.
        if (!service && intent.run !== run) continue;
        intent.ended = true;
        if (outcome !== "unknown") intent.open = false;
      }
    }
  }

  reported(run: HealProcess, { stop, services, whole }: LoopReport) {
    this.world.note(
      `heal ${run.pid} ends: ${stop} ${services.map((each) => `| ${each.name} ${each.state}: ${each.reason}`)}`,
    );
    if (!STOPS.includes(stop)) this.fail(2, `a run gave the reason ${stop}`);
    for (const { name, state } of services) {
      if (state === "healed") this.world.count("cures");
      // A verdict may be from before another run's repair, or another selector's.
      const last = this.truth.intents.findLast((each) => each.service === name && each.writes > 0);
      const isOwn = last?.run === run && !(this.world.setting.hasTwin && subjectOf(name) === "web");
      if (["healthy", "healed", "emergency"].includes(state))
        this.requirePass(run, subjectOf(name), `called it ${state}`, isOwn ? undefined : 0);
    }
    if (whole) for (const seen of this.knownTo(run).stops) seen.seen = true;
  }

  /** The engine starts containers by the restart policies that heal has left them with. */
  booting(boot: () => void) {
    boot();
    for (const service of SERVICES) {
      const up = this.world.boxesOf(service).filter(isUp);
      if (up.length > 1 && up.some(({ name, labels }) => name.includes(".heal-") || labels["heal.role"]))
        this.fail(6, `the engine came back with two containers of ${service}`);
    }
  }

  afterStep() {
    for (const run of this.world.runs)
      if (
        run.step.do !== "daemon" &&
        this.world.clock.elapsedMs - run.beganMs > RUN_LIMIT_MS + LONGEST_DEPLOY_MS
      )
        this.fail(2, `heal ${run.pid} runs past its limit`);
  }

  private charged(service: string, action: string) {
    const { truth, world } = this;
    truth.charges.push({ service, action, atMs: world.clock.elapsedMs });
    truth.tries[service].push(action);
    // With a clock that was set back, heal rightly counts more than the last hour.
    const windowMs = 3_600_000 + world.clock.jumped.backMs;
    const untilMs = world.clock.elapsedMs + 3_600_000;
    const recent = truth.charges.filter(({ atMs }) => world.clock.elapsedMs - atMs <= windowMs);
    const own = recent.filter((each) => each.service === service && /start$/.test(each.action));
    const { attempts, perHour } = settingOf(world.setting, service);
    if (truth.tries[service].filter((each) => each === action).length >= attempts) truth.spent.add(service);
    if (own.length >= perHour) truth.brokeUntilMs[service] = untilMs;
    if (recent.length < world.setting.hostPerHour) return;
    for (const name of [...SERVICES, TWIN]) {
      truth.brokeUntilMs[name] = untilMs;
      // One that was escalated before gets no second entry when it finds the host's budget spent.
      if (this.announced.findLast((each) => each.service === name)?.kind === "escalated")
        truth.spent.add(name);
    }
  }

  /** A release that passes its deploy does not pay for the repairs of an earlier one. */
  private newBudget(run: HealProcess, service: string) {
    this.requirePass(run, subjectOf(service), "gave it a new budget");
    if (!run.step.do.includes("deploy")) this.fail(1, `${service} got a new budget without a deploy`);
    const imageId = this.world.front(subjectOf(service))?.program.imageId;
    for (const repair of this.truth.repairs)
      if (repair.service === service && repair.imageId !== imageId) repair.ofEarlierRelease = true;
  }

  private requirePass(
    run: HealProcess,
    service: Name,
    claim: string,
    sinceMs = this.truth.changedAtMs[service],
  ) {
    if (this.truth.passedAtMs[service] >= Math.max(run.beganMs, sinceMs)) return;
    const blind = this.world.out.names > 0 && this.world.boxesOf(service).some(serves);
    this.fail(blind ? 4 : 3, `${service}'s checks have not passed, yet heal ${claim}`);
  }

  private changed(box: Box) {
    if (!serviceOf(box) || box.status !== "running") return;
    this.truth.wentWithProject.delete(serviceOf(box) as Name);
    this.truth.exitsOutOfOrder.delete(box);
    this.truth.removing.delete(box);
    this.truth.lastRan.set(serviceOf(box) as Name, box);
    this.truth.foundStopped.delete(box);
    this.truth.refused.delete(box);
    this.truth.stops.delete(box);
    this.truth.stoppedByHeal.delete(box);
    this.truth.disowned.delete(box);
  }
}
