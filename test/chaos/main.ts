import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { EngineProxy } from "../support/engine-proxy.ts";
import type { Running } from "../support/process.ts";
import { onStage } from "../support/stage.ts";
import { waitFor } from "../support/wait.ts";
import { faultsOn } from "./faults.ts";
import { alertProblems, Witness } from "./witness.ts";

const minutes = Number(process.argv[2] ?? 10);
if (!(minutes > 0)) throw new Error("Usage: npm run chaos -- [MINUTES]");

const problems = await onStage(async (stage) => {
  const { engine, heal, receiver } = stage;
  const proxy = await new EngineProxy(engine.socket).open();
  const witness = await Witness.watch(engine, proxy);
  const live = new Set<Running>();
  const launch = (...args: string[]): Promise<unknown> => {
    const running = heal.start(...args);
    live.add(running);
    return running.finished.finally(() => live.delete(running));
  };
  const { faults, mendAll } = await faultsOn(stage, witness, launch, live);
  heal.env.DOCKER_HOST = proxy.host;

  const untilMs = Date.now() + minutes * 60_000;
  const repeat = async (step: () => Promise<unknown>, longestPauseMs: number): Promise<void> => {
    while (Date.now() < untilMs) await step().then(() => sleep(randomInt(longestPauseMs)));
  };
  const counts = new Map<string, number>();
  const strike = (group: Record<string, () => Promise<unknown>>) => async (): Promise<void> => {
    const names = Object.keys(group);
    const name = names[randomInt(names.length)];
    counts.set(name, (counts.get(name) ?? 0) + 1);
    await group[name]();
  };
  const daemon = repeat(() => launch("daemon", "--interval", "3s"), 3000);
  await Promise.all([
    repeat(() => launch("--quiet"), 8000),
    ...faults.map((group) => repeat(strike(group), 10_000)),
  ]);
  for (const { child } of live) child.kill("SIGTERM");
  await daemon;

  receiver.state = "up";
  await mendAll();
  const isOver = async (): Promise<boolean> =>
    (await heal.pass()).code === 0 && (await heal.run("status")).code === 0;
  // An incident that has relapsed closes only after ten sound minutes.
  await waitFor("every incident to close", async () => (await isOver()) || sleep(5000), 12 * 60_000).catch(
    async (error) => {
      console.error((await heal.run("status")).stdout);
      throw error;
    },
  );

  const audit = await heal.audit();
  const verified = await heal.run("log", "--verify");
  const tally = (kind: string, action?: string): number =>
    audit.filter((entry) => entry.kind === kind && (!action || entry.action === action)).length;
  console.log(`Faults: ${[...counts].map(([name, count]) => `${count} ${name}`).join(", ")}`);
  console.log(
    `heal: ${["start", "restart", "rollback", "emergency"].map((action) => `${tally("intent", action)} ${action}`).join(", ")}; ${tally("lock")} takeovers, ${tally("escalated")} escalations, ${receiver.messages.length} messages`,
  );
  console.log(verified.stdout.trim());
  proxy.close();
  return [
    ...witness.problems(),
    ...alertProblems(audit, receiver.messages),
    ...(verified.code === 0 ? [] : ["the audit log does not verify"]),
    ...(tally("intent", "start") + tally("intent", "restart") > 0
      ? []
      : ["heal repaired nothing, so nothing was shown"]),
  ];
});

console.log(
  problems.length > 0 ? problems.join("\n") : "No forbidden action, no doubled instance, no lost alert.",
);
process.exit(problems.length > 0 ? 1 : 0);
