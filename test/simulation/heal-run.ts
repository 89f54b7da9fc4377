import pLimit from "p-limit";
import type { ProbeResult } from "../../src/model/diagnosis.ts";
import { hasCode } from "../../src/model/error.ts";
import { Notifier } from "../../src/notify/notifier.ts";
import type { Host } from "../../src/reconcile/host.ts";
import { postDeploy } from "../../src/reconcile/post-deploy.ts";
import { runLoop } from "../../src/reconcile/run.ts";
import { recordFailure } from "../../src/reconcile/run-record.ts";
import { watch } from "../../src/reconcile/watchdog.ts";
import type { Acquisition } from "../../src/store/lock.ts";
import { composeUp } from "./compose.ts";
import type { HealProcess } from "./heal-process.ts";
import type { Name } from "./history.ts";
import { serves } from "./model/box.ts";
import { modelInventory, modelReader, modelWriter } from "./model/engine-client.ts";
import type { Oracle } from "./oracle/oracle.ts";
import type { World } from "./world.ts";

const LOCK_WAIT_MS = 2000;
const SLOW_ANSWER_MS = 400;
const nothing = () => undefined;
const log = { debug: nothing, info: nothing, warn: nothing };

/** Runs a loop as src/cli/loop.ts does. */
export async function runHeal(world: World, oracle: Oracle, heal: HealProcess) {
  const { step } = heal;
  const host = hostOf(world, oracle, heal);
  const stop = new AbortController().signal;
  const loop = step.do === "watch" ? "watch" : "post-deploy";
  try {
    const command = step.do === "heal deploy" ? ["compose", "up"] : undefined;
    const report = await (step.do === "watch"
      ? runLoop(host, loop, watch, stop)
      : runLoop(
          host,
          loop,
          (run) => postDeploy(run, { services: [step.service], command }),
          stop,
          LOCK_WAIT_MS,
        ));
    if (!heal.dead) oracle.reported(heal, report);
  } catch (error) {
    if (heal.dead) return;
    if (!hasCode(error, "state-full"))
      oracle.fail(2, `a run ended with no reason but ${(error as Error).stack}`);
    world.count("runs on a full disk");
    if (!world.disk.full) recordFailure(host, loop, error);
  }
  await host.notifier.deliver();
  heal.end();
}

/** What src/cli/host.ts does for the real engine, clock and disk. */
function hostOf(world: World, oracle: Oracle, heal: HealProcess): Host {
  const { engine, policy } = world;
  const { step, wire } = heal;
  const clock = { nowMs: () => world.clock.nowMs(), sleep: heal.sleep };
  const store = world.disk.open(clock, heal.disk);
  const notifier = new Notifier({
    channels: policy.notify,
    store: store.store,
    clock,
    log,
    hostname: "model",
    auditHead: nothing,
    print: nothing,
    send: (_, message) =>
      heal.call(() => {
        if (world.out.receiver > 0) {
          world.count("failed deliveries");
          return { kind: "failed", reason: "503" };
        }
        world.received.push({ ...message });
        return { kind: "delivered" };
      }),
  });
  const runDeploy = async () => {
    if (step.do !== "heal deploy") return "there is no command";
    await heal.call(nothing);
    const worked = await composeUp(world, step.service, step.quality);
    await heal.sleep(1);
    return worked ? undefined : "exited with 1";
  };
  return {
    ...store,
    notifier,
    policy,
    clock,
    log,
    remindAfterMs: 3_600_000,
    byHand: false,
    dryRun: false,
    awakeSinceMs: 0,
    ownIds: [],
    rulebook: { all: () => [], active: () => [] },
    scrub: (text) => text,
    progress: nothing,
    recordLooks: nothing,
    reader: modelReader(engine, world.clock, wire),
    inventory: modelInventory(engine, wire),
    writer: { engine: modelWriter(engine, world.clock, wire), runDeploy, runOnHost: () => Promise.reject() },
    slots: pLimit(policy.limits.parallel),
    probe: ({ url }) => probe(world, oracle, heal, url as Name),
    checkPages: async () => [],
    acquire: () => heal.call(() => acquire(world, heal)),
    lockHolder: nothing,
    ping: async () => undefined,
    fullDisk: nothing,
  };
}

async function probe(world: World, oracle: Oracle, heal: HealProcess, service: Name): Promise<ProbeResult> {
  const result = await heal.call((): Omit<ProbeResult, "port" | "tookMs"> => {
    const boxes = world.boxesOf(service);
    oracle.sample(service);
    if (world.out.names > 0) return { verdict: "unknown", stage: "lookup", detail: "the lookup failed" };
    if (boxes.some(serves)) return { verdict: "pass", stage: "response", detail: "200" };
    const listens = boxes.some(({ status }) => status === "running");
    return { verdict: "fail", stage: listens ? "response" : "connect", detail: listens ? "500" : "refused" };
  });
  if (result.verdict === "unknown") world.count("checks that could not be made");
  // A sick service is slow to say so, and meanwhile the look that came before grows old.
  if (result.detail === "500") await heal.call(nothing, SLOW_ANSWER_MS);
  return { ...result, port: 80, tookMs: 1 };
}

function acquire(world: World, heal: HealProcess): Acquisition {
  const earlier = world.lockHolder;
  const holder = earlier && {
    loop: earlier.step.do === "watch" ? "watch" : "post-deploy",
    pid: earlier.pid,
    startedAtMs: world.clock.nowMs(),
  };
  const outlived = earlier?.step.do === "heal deploy" && world.deploying.has(earlier.step.service);
  if (earlier && (!earlier.dead || outlived)) {
    world.count("runs locked out");
    return { kind: "busy", holder, overdue: false };
  }
  world.lockHolder = heal;
  const owned = () => world.lockHolder === heal;
  const release = () => {
    if (!heal.dead && owned()) world.lockHolder = undefined;
  };
  const lock = { owned, release, extend: nothing, adopt: () => nothing };
  return { kind: "acquired", lock, takeover: holder && { cause: "dead", holder } };
}
