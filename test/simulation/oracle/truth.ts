import type { EngineEvent } from "../../../src/model/container.ts";
import type { HealProcess } from "../heal-process.ts";
import { type Name, SERVICES, TWIN } from "../history.ts";
import { type Box, isUp } from "../model/box.ts";
import { isStandIn, serviceOf, type World } from "../world.ts";

/** A restart of which heal never saw the end may be under way for the stop timeout and a minute. */
const OWN_RESTART_MS = 70_000;
const LONGEST_STOP_MS = 600_000;

const perService = <T>(first: () => T): Record<string, T> =>
  Object.fromEntries([...SERVICES, TWIN].map((name) => [name, first()]));

/** An operator's stop, until the container runs again. */
export interface Stop {
  atMs: number;
  event: EngineEvent;
  /** It came while heal was stopping that container itself, or had journalled that it would. */
  duringOwnAction: boolean;
  /** A run saw its event, and lived to write that down. */
  seen: boolean;
  engineRestarted: boolean;
  /** The clock was set far ahead while it was under way, so its signal looks long past. */
  aged?: boolean;
}

export interface Intent {
  run: HealProcess;
  service?: string;
  action: string;
  atMs: number;
  /** The same instant, on the clock of the budgets. */
  budgetAtMs: number;
  /** A pause was in force when it was written. */
  paused: boolean;
  /** The run had been asked to stop. */
  ending: boolean;
  /** On the wall clock. */
  wallMs: number;
  /** It is for a finding of the slow pass. */
  forFinding: boolean;
  /** Some run had a claim then. */
  besideClaim: boolean;
  writes: number;
  /** An outcome has been written down, even if as unknown. */
  ended?: boolean;
  /** Its outcome has not been written down as known. */
  open: boolean;
}

export interface Repair {
  imageId?: string;
  /** Only the host still pays for it. */
  ofEarlierRelease?: boolean;
  service: string;
  action: string;
  /** On a clock that follows jumps forth, which no program can tell from time passing, and no jumps back. */
  atMs: number;
}

/** What really happened, as far as the promises depend on it. Times are elapsed ones unless said otherwise. */
export class Truth {
  readonly stops = new Map<Box, Stop>();
  /** Containers of an operator's stop that heal has written down as such. */
  readonly foundStopped = new Set<Box>();
  /** The newest container that each service has run. */
  readonly lastRan = new Map<Name, Box>();
  /** Restarts whose outcome heal has not written down as known. */
  readonly restartJournalled = new Map<string | undefined, { elapsedMs: number; wallMs: number }>();
  readonly intents: Intent[] = [];
  pauses: { service?: string; untilMs: number }[] = [];
  /** Repairs that reached the engine. */
  repairs: Repair[] = [];
  /** Repairs that were paid for, even where heal died before it could send them. */
  charges: Repair[] = [];
  /** Services that have been out of tries or budget in their present incident. */
  readonly spent = new Set<string>();
  /** Until when a budget that the service draws on is used up. */
  readonly brokeUntilMs = perService(() => Number.NEGATIVE_INFINITY);
  readonly tries = perService((): string[] => []);
  /** When a reset last gave the service its tries back. */
  readonly renewedAtMs = perService(() => -1);
  readonly passedAtMs = { web: -1, db: -1 };
  readonly failedAtMs = { web: -1, db: -1 };
  /** When a swap was last cut short, or its stand-in removed, which gives it its try back. */
  readonly cutShortAtMs = { web: -1, db: -1 };
  readonly changedAtMs = { web: -1, db: -1 };
  /** Containers that have served, and those that heal was the last to stop. */
  readonly proven = new Set<Box>();
  readonly stoppedByHeal = new Set<Box>();
  /** The clock was set during heal's own stop, which then looks like an operator's. */
  readonly disowned = new Set<Box>();

  /** The incidents of the slow pass's findings. */
  readonly findings = new Set<string | undefined>();
  /** Containers whose last start the engine refused. */
  readonly refused = new Set<Box>();
  /** Services that have not run since the whole project was removed. */
  readonly wentWithProject = new Set<Name>();
  /** Containers whose latest start or exit the clock has been set back behind. */
  readonly exitsOutOfOrder = new Set<Box>();
  /** An operator stops these in order to remove them. */
  readonly removing = new Set<Box>();
  private readonly removedInDeploy = new Set<Box>();
  /** The end of the latest outage of any kind. */
  disturbedUntilMs = 0;

  constructor(private readonly world: World) {}

  get budgetNowMs() {
    return this.world.clock.elapsedMs + this.world.clock.jumped.forthMs;
  }

  stopped(box: Box, healIsStopping: boolean, event: EngineEvent | undefined) {
    if (!event || this.stops.has(box)) return;
    const atMs = this.world.clock.elapsedMs;
    const restart = this.restartJournalled.get(serviceOf(box));
    // A clock that is set back can date a later stop into that time.
    const journalled =
      !!restart &&
      Math.min(atMs - restart.elapsedMs, Math.abs(this.world.clock.nowMs() - restart.wallMs)) <
        OWN_RESTART_MS;
    const duringOwnAction = journalled || healIsStopping;
    this.stops.set(box, { atMs, event, duringOwnAction, seen: false, engineRestarted: false });
    this.world.count("operators' stops");
  }

  /** Any removal inside `heal deploy` counts as the deploy's, also until a dead one has been found dead. */
  removed(box: Box) {
    this.removing.add(box);
    if (isStandIn(box)) this.cutShortAtMs[serviceOf(box)] = this.world.clock.elapsedMs;
    if (SERVICES.every((name) => this.world.boxesOf(name).every((each) => each === box)))
      for (const name of SERVICES) this.wentWithProject.add(name);
    const runs = [...this.world.leases.values()];
    if (runs.some(({ run }) => run.step.do === "heal deploy")) this.removedInDeploy.add(box);
  }

  /** The stop outlives the container's removal. */
  staysStopped(service: Name) {
    return this.mayStayStopped(service) && !this.removedInDeploy.has(this.lastRan.get(service));
  }

  mayStayStopped(service: Name) {
    return this.foundStopped.has(this.lastRan.get(service)) && this.world.boxesOf(service).length === 0;
  }

  paused(pause: { service?: string; untilMs: number }) {
    this.pauses = [...this.pauses.filter(({ service }) => service !== pause.service), pause];
  }

  isPaused(name: string | undefined) {
    const nowMs = this.world.clock.nowMs();
    return this.pauses.some(({ service, untilMs }) => nowMs < untilMs && (service ?? name) === name);
  }

  beforeJump(ms: number) {
    for (const box of this.world.engine.boxes)
      if (Math.max(box.startedAtMs ?? 0, box.finishedAtMs ?? 0) > this.world.clock.nowMs() + ms)
        this.exitsOutOfOrder.add(box);
    for (const [box, stop] of this.stops) if (box.stopping && ms >= LONGEST_STOP_MS) stop.aged = true;
    for (const box of this.stoppedByHeal)
      if (box.stopping && (ms >= OWN_RESTART_MS || ms < 0)) this.disowned.add(box);
    // A pause that has run out need not come back when the clock is set back.
    this.pauses = this.pauses.filter(({ untilMs }) => this.world.clock.nowMs() < untilMs);
  }

  reset(name: Name) {
    const others = ({ service, action }: Repair) =>
      service !== name || !["start", "restart"].includes(action);
    this.repairs = this.repairs.filter(others);
    this.charges = this.charges.filter(others);
    this.renewedAtMs[name] = this.world.clock.elapsedMs;
    this.tries[name] = [];
    this.spent.delete(name);
  }

  engineGoesDown() {
    for (const stop of this.stops.values()) stop.engineRestarted = true;
    for (const box of this.world.engine.boxes.filter(isUp)) if (!box.stopping) this.stoppedByHeal.delete(box);
  }
}
