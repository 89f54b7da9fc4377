import { Daemon, type DaemonSetting } from "../../src/daemon/daemon.ts";
import { Gate } from "../../src/gate/gate.ts";
import type { ProbeResult } from "../../src/model/diagnosis.ts";
import { hasCode, isEngineTrouble } from "../../src/model/error.ts";
import type { PageResult } from "../../src/model/page.ts";
import type { LoopName } from "../../src/model/report.ts";
import { Notifier } from "../../src/notify/notifier.ts";
import type { Ports } from "../../src/reconcile/ports.ts";
import { postDeploy } from "../../src/reconcile/post-deploy.ts";
import { runLoop } from "../../src/reconcile/run.ts";
import { recordFailure } from "../../src/reconcile/run-record.ts";
import { slowPass } from "../../src/reconcile/smart.ts";
import { WATCHDOG } from "../../src/reconcile/watchdog.ts";
import { MemoryStateStore } from "../../src/store/state-store.ts";
import { composeUp } from "./compose.ts";
import type { HealProcess } from "./heal-process.ts";
import type { Name, RunStep } from "./history.ts";
import { serves } from "./model/box.ts";
import { modelInventory, modelReader, modelWriter } from "./model/engine-client.ts";
import { modelLeases } from "./model/leases.ts";
import type { Oracle } from "./oracle/oracle.ts";
import type { World } from "./world.ts";

const CLAIM_WAIT_MS = 2000;
const SLOW_ANSWER_MS = 400;
const DAEMON = { intervalMs: 30_000, smartIntervalMs: 90_000 };
const nothing = () => undefined;
const log = { debug: nothing, info: nothing, warn: nothing };

/** Runs heal as src/cli/loop.ts and src/cli/daemon.ts do. */
export async function runHeal(world: World, oracle: Oracle, heal: HealProcess) {
  const ports = portsOf(world, oracle, heal);
  if (heal.step.dryRun) {
    const store = new MemoryStateStore(structuredClone(ports.store.read()), ports.clock);
    Object.assign(ports, { store, openGate: undefined });
  }
  const onFailure = async (loop: LoopName, error: unknown) => {
    if (heal.dead) return;
    if (hasCode(error, "state-full")) world.count("runs on a full disk");
    else if (!(heal.step.do === "daemon" && isEngineTrouble(error)))
      oracle.fail(2, `a run ended with no reason but ${(error as Error).stack}`);
    if (!world.disk.full) recordFailure(ports, loop, error);
  };
  const loop = loopOf(heal.step);
  try {
    if (loop) {
      const report = await runLoop(ports, loop, { stop: heal.stop.signal });
      heal.report = report;
      if (!heal.dead) oracle.reported(heal, report);
    } else await runDaemon(world, heal, ports, onFailure);
  } catch (error) {
    await onFailure(loop?.name ?? "watch", error);
  }
  if (heal.dead) return;
  await ports.notifier.deliver();
  heal.end();
}

function loopOf(step: RunStep) {
  if (step.do === "daemon") return undefined;
  if (step.do === "watch") return WATCHDOG;
  if (step.do === "smart") return slowPass();
  const command = step.do === "heal deploy" ? ["compose", "up"] : undefined;
  return postDeploy({ services: [step.service], command, waitMs: CLAIM_WAIT_MS, ...step.deploy });
}

async function runDaemon(
  world: World,
  heal: HealProcess,
  ports: Ports,
  onFailure: DaemonSetting["onFailure"],
) {
  const fresh = () => ({ ...ports, isDaemon: true, awakeSinceMs: world.clock.nowMs() });
  const daemon = new Daemon(fresh(), { ...DAEMON, stop: heal.stop.signal, onFailure, onTurn: nothing });
  heal.reload = () => {
    world.count("reloads");
    daemon.reload(fresh());
  };
  await daemon.run();
  world.note(`heal ${heal.pid} has stopped`);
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
    const worked = await (step.command?.() ?? composeUp(world, step));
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
    ownIds: world.ownIds,
    rulebook: { all: () => [], active: () => [] },
    scrub: (text) => text,
    progress: nothing,
    recordLooks: nothing,
    reader: modelReader(engine, world.clock, wire),
    inventory: modelInventory(engine, wire),
    openGate(setting) {
      const writer = {
        engine: modelWriter(engine, world.clock, wire),
        runDeploy,
        runOnHost: () => Promise.reject(),
      };
      const gate = new Gate(writer, setting);
      const perform = gate.perform.bind(gate);
      gate.perform = (action, request) => heal.atGate().then(() => perform(action, request));
      return gate;
    },
    checks: {
      run: ({ http }) => Promise.all(http.map(({ url }) => probe(world, oracle, heal, url as Name))),
      directly: async () => [],
      isSilent: async () => false,
    },
    checkPages: (pages) =>
      heal.call(() => pages.map(({ check }) => pageOf(world, oracle, check.url as Name))),
    leases: modelLeases(world, heal),
    ping: async () => undefined,
    fullDisk: nothing,
  };
}

function pageOf(world: World, oracle: Oracle, url: Name): PageResult {
  const shows = world.boxesOf(url).some((box) => serves(box) && !box.program.hasBlankPage);
  if (!shows) oracle.truth.failedAtMs[url] = world.clock.elapsedMs;
  return { url, verdict: shows ? "pass" : "fail", detail: shows ? "it shows" : "it is blank", errors: [] };
}

async function probe(world: World, oracle: Oracle, heal: HealProcess, service: Name): Promise<ProbeResult> {
  const sentAtMs = world.clock.nowMs();
  const result = await heal.call((): Omit<ProbeResult, "kind" | "port" | "sentAtMs" | "tookMs"> => {
    const boxes = world.boxesOf(service);
    oracle.sample(service);
    if (world.out.names > 0) return { verdict: "unknown", stage: "lookup", detail: "the lookup failed" };
    if (boxes.some(serves)) return { verdict: "pass", stage: "response", detail: "200" };
    const running = boxes.find(({ status }) => status === "running");
    const status = running?.isWarmingUp ? running.program.warmUp?.status : running && 500;
    return { verdict: "fail", stage: status ? "response" : "connect", detail: `${status ?? "refused"}` };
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
