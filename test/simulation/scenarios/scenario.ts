import { expect, onTestFailed, onTestFinished } from "vitest";
import { recordOf } from "../../../src/model/state.ts";
import { serves } from "../model/box.ts";
import { REPAIRS } from "../oracle/repairs.ts";
import { Stage } from "../stage.ts";
import { settingWith } from "../written-history.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const NO_SWAPS = ["start", "restart"];
/** heal's own waits, in place of the simulation's short ones. */
export const DEFAULT_WAITS = { tolerateMs: undefined, settleMs: undefined };

/** One story on the model engine, with what a test wants to know of it. The oracle judges it too. */
export class Scenario extends Stage {
  /** The states that the incident of `web` has been stored in, without repeats. */
  readonly states: string[] = [];
  private readonly store = this.world.openStore().store;

  constructor(setting) {
    super(setting);
    onTestFailed(() => console.log(this.world.trace.join("\n")));
  }

  /** Both services serve, and their releases are known-good. */
  static async begin(setting = {}) {
    const scenario = new Scenario(settingWith(setting));
    onTestFinished(() => {
      expect(scenario.oracle.broken, scenario.world.trace.join("\n")).toEqual([]);
    });
    await scenario.begin();
    return scenario;
  }

  override wait(ms: number, done = () => false) {
    return super.wait(ms, () => {
      const state = this.incident()?.state ?? "none";
      if (state !== (this.states.at(-1) ?? "none")) this.states.push(state);
      return done();
    });
  }

  get nowMs() {
    return this.world.clock.elapsedMs;
  }

  get state() {
    return this.store.read();
  }

  incident(service = "web") {
    return recordOf(this.state, service).incident;
  }

  serves(service = "web") {
    return this.world.boxesOf(service).some(serves);
  }

  image(service = "web") {
    return this.world.front(service)?.program.imageId;
  }

  intents(service = "web") {
    return this.oracle.records.filter((each) => each.kind === "intent" && each.service === service);
  }

  repairs(service = "web") {
    return this.intents(service).flatMap(({ action }) => (REPAIRS.includes(action) ? [action] : []));
  }

  messages(service: string | null = "web") {
    return this.world.received.filter((each) => each.service === service);
  }

  events(service: string | null = "web") {
    return this.messages(service).map(({ event }) => event);
  }

  pass() {
    return this.run({ do: "watch" });
  }

  daemon() {
    this.do({ do: "daemon", forMs: 24 * HOUR });
    return this.wait(1000);
  }

  sicken(how: string, service = "web") {
    this.do({ do: "sicken", service, how });
    return this.wait(3000);
  }

  crash(service = "web") {
    this.do({ do: "crash", service, code: 1 });
    return this.wait(3000);
  }

  /** It gets well with no help from heal. */
  recover(service = "web") {
    this.world.engine.runHealthchecks();
    this.world.front(service).sickness = undefined;
    return this.wait(3000);
  }

  /** With `heal deploy`. */
  deploy(quality: string, program?: object) {
    return this.run({ do: "heal deploy", service: "web", quality, program });
  }

  /** With Compose alone. */
  composeUp(quality: string, program?: object, service = "web") {
    this.do({ do: "deploy", service, quality, program });
    return this.wait(1000);
  }
}
