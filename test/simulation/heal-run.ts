import { Gate } from "../../src/gate/gate.ts";
import type { ProbeResult } from "../../src/model/diagnosis.ts";
import { hasCode } from "../../src/model/error.ts";
import { Notifier } from "../../src/notify/notifier.ts";
import type { Ports } from "../../src/reconcile/ports.ts";
import { postDeploy } from "../../src/reconcile/post-deploy.ts";
import { runLoop } from "../../src/reconcile/run.ts";
import { recordFailure } from "../../src/reconcile/run-record.ts";
import { WATCHDOG } from "../../src/reconcile/watchdog.ts";
import { composeUp } from "./compose.ts";
import type { HealProcess } from "./heal-process.ts";
import type { Name } from "./history.ts";
import { serves } from "./model/box.ts";
import { modelInventory, modelReader, modelWriter } from "./model/engine-client.ts";
import { modelLeases } from "./model/leases.ts";
import type { Oracle } from "./oracle/oracle.ts";
import type { World } from "./world.ts";

const CLAIM_WAIT_MS = 2000;
const SLOW_ANSWER_MS = 400;
const nothing = () => undefined;
const log = { debug: nothing, info: nothing, warn: nothing };

/** Runs a loop as src/cli/loop.ts does. */
export async function runHeal(world: World, oracle: Oracle, heal: HealProcess) {
  const { step } = heal;
  const ports = portsOf(world, oracle, heal);
  const command = step.do === "heal deploy" ? ["compose", "up"] : undefined;
  const loop =
    step.do === "watch" ? WATCHDOG : postDeploy({ services: [step.service], command, waitMs: CLAIM_WAIT_MS });
  try {
    const report = await runLoop(ports, loop, { stop: new AbortController().signal });
    if (!heal.dead) oracle.reported(heal, report);
  } catch (error) {
    if (heal.dead) return;
    if (!hasCode(error, "state-full"))
      oracle.fail(2, `a run ended with no reason but ${(error as Error).stack}`);
    world.count("runs on a full disk");
    if (!world.disk.full) recordFailure(ports, loop.name, error);
  }
  await ports.notifier.deliver();
  heal.end();
}

/** What src/cli/wiring.ts does for the real engine, clock and disk. */
function portsOf(world: World, oracle: Oracle, heal: HealProcess): Ports {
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
    awakeSinceMs: 0,
    ownIds: [],
    rulebook: { all: () => [], active: () => [] },
    scrub: (text) => text,
    progress: nothing,
    recordLooks: nothing,
    reader: modelReader(engine, world.clock, wire),
    inventory: modelInventory(engine, wire),
    openGate: (setting) =>
      new Gate(
        { engine: modelWriter(engine, world.clock, wire), runDeploy, runOnHost: () => Promise.reject() },
        setting,
      ),
    checks: {
      run: ({ http }) => Promise.all(http.map(({ url }) => probe(world, oracle, heal, url as Name))),
      directly: async () => [],
    },
    checkPages: async () => [],
    leases: modelLeases(world, heal),
    ping: async () => undefined,
    fullDisk: nothing,
  };
}

async function probe(world: World, oracle: Oracle, heal: HealProcess, service: Name): Promise<ProbeResult> {
  const sentAtMs = world.clock.nowMs();
  const result = await heal.call((): Omit<ProbeResult, "kind" | "port" | "sentAtMs" | "tookMs"> => {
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
  return {
    ...result,
    kind: "url",
    status: Number(result.detail) || undefined,
    port: 80,
    sentAtMs,
    tookMs: 1,
  };
}
