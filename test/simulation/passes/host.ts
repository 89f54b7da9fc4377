import { expect, onTestFailed, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { applyPause, applyResume } from "../../../src/incident/operator.ts";
import { exitCodeOf, type LoopReport } from "../../../src/model/report.ts";
import { arrange } from "../../support/report.ts";
import { load } from "../../unit/config/policy-file.ts";
import { HealProcess } from "../heal-process.ts";
import { runHeal } from "../heal-run.ts";
import { World } from "../world.ts";
import { settingWith } from "../written-history.ts";
import { App, type AppOptions } from "./app.ts";

export const SETTLE_MS = 3000;
const BETWEEN_STEPS_MS = 300;
const LONGEST_PASS_MS = 3_600_000;
const nothing = () => undefined;

/**
 * Any containers on the model engine, under a policy file, with heal run as cron runs it.
 * The oracle knows only a Scenario's two services, so here the test is the only judge.
 */
export class Host {
  readonly world = new World(settingWith(), nothing);
  readonly engine = this.world.engine;
  readonly messages = this.world.received;
  /** What heal has sent to the engine, each as "restart web". */
  readonly writes: string[] = [];
  readonly audit = [];
  /** Called just before each write reaches the engine. */
  beforeWrite: (app: App) => void = nothing;
  private readonly apps = new Map<string, App>();
  private readonly errors: string[] = [];

  constructor() {
    this.world.boxesOf = (url) => [this.apps.get(new URL(url).hostname).answer()];
    onTestFailed(() => console.log(this.world.trace.join("\n")));
    onTestFinished(() => expect(this.errors).toEqual([]));
  }

  app(name: string, options: AppOptions = {}) {
    const app = new App(this, name, options);
    this.apps.set(name, app);
    return app;
  }

  wait(ms = BETWEEN_STEPS_MS) {
    return this.world.clock.advance(ms);
  }

  /** With short waits and a webhook, unless the document says otherwise. */
  policy(document) {
    const defaults = { tolerate: "1s", settle: `${SETTLE_MS}ms`, ...document.defaults };
    const notify = [{ type: "webhook", url: "http://receiver/" }];
    const text = stringify({ version: 1, notify, ...document, defaults }, { aliasDuplicateObjects: false });
    Object.assign(this.world, { policy: load(text) });
  }

  /** Sets the policy and makes the pass that cron would have made while all was well. */
  async adopt(document) {
    this.policy(document);
    await this.wait(SETTLE_MS);
    const { code, states } = await this.pass();
    expect([code, ...new Set(Object.values(states))]).toEqual([0, "healthy"]);
  }

  async pass() {
    const { world } = this;
    await this.wait();
    let report: LoopReport;
    const witness = {
      sample: nothing,
      looked: nothing,
      audited: nothing,
      lostReply: nothing,
      fail: (_, how) => this.errors.push(how),
      committed: (_, records) => this.audit.push(...records),
      wrote: (_, { verb, target }) => {
        const { name } = this.engine.get(target);
        this.writes.push(`${verb} ${name}`);
        this.beforeWrite(this.apps.get(name));
      },
      reported: (_, ended) => {
        report = ended;
        world.note(JSON.stringify(ended));
      },
    };
    const heal = new HealProcess(world, witness, { do: "watch" }, nothing);
    void runHeal(world, witness, heal);
    await world.clock.advance(LONGEST_PASS_MS, () => heal.dead);
    return { ...arrange(report), code: exitCodeOf(report), tookMs: world.clock.elapsedMs - heal.beganMs };
  }

  async passes(count: number) {
    const passes = [];
    while (passes.length < count) passes.push(await this.pass());
    return passes;
  }

  /** In order of arrival, each as "escalated web". */
  events() {
    return this.messages.map(({ event, service }) => (service === null ? event : `${event} ${service}`));
  }

  /** With no service, the whole host. */
  pause(forMs: number, service?: string) {
    this.change(({ state, nowMs }) => applyPause(state, { service, untilMs: nowMs + forMs }, nowMs));
  }

  resume() {
    this.change(({ state }) => applyResume(state, undefined));
  }

  async restartEngine() {
    await this.wait();
    this.engine.goDown("shutdown");
    await this.wait();
    this.engine.boot();
  }

  private change(edit) {
    this.world.openStore().store.change(edit);
  }
}
