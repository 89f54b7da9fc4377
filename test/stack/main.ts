// Breaks each container of the reference stack in turn, under the daemon and the policy that `heal init` prints.
// npm run test:stack -- [FILTER...], such as: frozen, or: "api moved"
import { setTimeout as sleep } from "node:timers/promises";
import { startDaemon } from "../support/daemon.ts";
import { start } from "../support/process.ts";
import { containerOf, ReferenceStack, SERVICES } from "../support/reference-stack.ts";
import { onStage, type Stage } from "../support/stage.ts";
import { waitFor } from "../support/wait.ts";
import { FAULTS, type Fault } from "./faults.ts";
import { type Outcome, shortcomings } from "./judge.ts";
import { nextCommands } from "./next.ts";

const DEADLINE_MS = 150_000;
/** Longer than three missed healthchecks, so that a wrong repair or a second incident has time to show. */
const WATCH_MS = 45_000;

const filters = process.argv.slice(2);
const faults = FAULTS.filter(
  ({ name }) => filters.length === 0 || filters.some((part) => name.includes(part)),
);
if (faults.length === 0) {
  console.error(`No fault matches. There are:\n${FAULTS.map(({ name }) => `  ${name}`).join("\n")}`);
  process.exit(2);
}

async function startTimes({ engine }: Stage): Promise<Map<string, string>> {
  const times = new Map<string, string>();
  for (const service of [...SERVICES, "migrate"])
    times.set(service, (await engine.api.getContainer(containerOf(service)).inspect()).State.StartedAt);
  return times;
}

/** Runs what the messages so far give as the next step, as the person on call would. */
async function followAdvice({ heal, receiver }: Stage): Promise<Outcome["advice"]> {
  const advice: Outcome["advice"] = [];
  for (const command of new Set(receiver.messages.flatMap(({ text }) => nextCommands(text)))) {
    const { code } = await start(["sh", "-c", command], { cwd: heal.dir, env: heal.env }).finished;
    advice.push({ command, code });
  }
  return advice;
}

async function suffer(fault: Fault, stack: ReferenceStack, stage: Stage): Promise<string[]> {
  const { engine, heal, receiver } = stage;
  const isRunning = async () =>
    (await engine.api.getContainer(containerOf(fault.service)).inspect()).State.Status === "running";
  const isDue = {
    cure: async () => (await isRunning()) && (await stack.serves()),
    page: () => receiver.messages.some(({ event }) => event === "escalated"),
    nothing: () => true,
  }[fault.due];
  const comes = (what: string, look: () => unknown) =>
    waitFor(what, look, DEADLINE_MS).then(Boolean, () => false);
  const isCalm = async () => (await heal.run("status", "--json")).code === 0 || (await sleep(1000, false));

  // Each fault gets whole budgets.
  for (const service of SERVICES) {
    const { code, stderr } = await heal.run("reset", service);
    if (code !== 0) throw new Error(stderr);
  }
  receiver.messages.length = 0;
  const entriesBefore = (await heal.audit()).length;
  const before = await startTimes(stage);
  const visitor = stack.visit();
  const watched = sleep(WATCH_MS);
  await fault.cause(stack, engine);
  const reached = await comes(`a ${fault.due}`, isDue);
  await watched;
  const restarted = [...(await startTimes(stage))]
    .filter(([name, time]) => before.get(name) !== time)
    .map(([name]) => name);
  const { downMs } = await visitor.leave();

  const advice = await followAdvice(stage);
  const after = await startTimes(stage);
  const isMended = fault.due !== "page" || (await comes("the advice to work", () => stack.serves()));
  await fault.undo?.(stack, engine);

  if (!reached && fault.due === "cure")
    await engine.docker("restart", containerOf(fault.service), containerOf("proxy"));
  await stack.isSound();
  const closed = await comes("the incident to close", isCalm);
  await comes("the all-clear", () => receiver.messages.at(-1)?.event !== "escalated");
  const late = [...(await startTimes(stage))].filter(([name, time]) => reached && after.get(name) !== time);
  restarted.push(...late.map(([name]) => name));

  for (const { event, service, text } of receiver.messages)
    console.log(`  ${event} ${service}: ${text.replaceAll("\n", "\n    ")}`);
  for (const { command, code } of advice) console.log(`  $ ${command} (exit ${code})`);
  console.log(
    `  Down for visitors: ${(downMs / 1000).toFixed(1)} s. Started anew: ${restarted.join(", ") || "nothing"}.`,
  );
  // A routine cure sends no message, so incidents are read from the audit log too.
  const opened = (await heal.audit())
    .slice(entriesBefore)
    .filter(({ kind }) => kind === "opened")
    .map(({ kind, incident = "", service = null }) => ({ event: kind, incident, service }));
  const found = shortcomings(fault, {
    reached,
    restarted,
    advice,
    messages: [...opened, ...receiver.messages],
  });
  if (!isMended) found.push("the next commands did not mend it");
  return closed ? found : [...found, "an incident stayed open"];
}

const failures = await onStage(async (stage) => {
  const { engine, heal, receiver } = stage;
  const stack = await new ReferenceStack(engine).up();
  const { stdout: policy } = await heal.run("init");
  // A channel is the only addition, since there is no other way to read the messages.
  heal.policyText(`${policy}\nnotify: [{ type: webhook, url: "${receiver.url}" }]\n`);
  const daemon = await startDaemon(heal, "--interval", "1m");
  const failed: string[] = [];
  for (const fault of faults) {
    console.log(`== ${fault.name}`);
    const saidBefore = daemon.said().length;
    const found = await suffer(fault, stack, stage);
    if (found.length === 0) continue;
    console.log(`  FAILED: ${found.join("; ")}. The daemon said:\n${daemon.said().slice(saidBefore)}`);
    failed.push(fault.name);
  }
  return failed;
});

console.log(`${faults.length - failures.length} of ${faults.length} faults were handled rightly.`);
if (failures.length > 0) console.log(`Not: ${failures.join(", ")}.`);
process.exit(failures.length > 0 ? 1 : 0);
