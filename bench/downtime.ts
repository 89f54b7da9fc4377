import { setTimeout as sleep } from "node:timers/promises";
import { parse, stringify } from "yaml";
import { readAudit } from "../src/store/audit-read.ts";
import { StateDirectory } from "../src/store/directory.ts";
import { FAULTS } from "../test/stack/faults.ts";
import { startDaemon } from "../test/support/daemon.ts";
import { containerOf, ReferenceStack, type ReleaseKind } from "../test/support/reference-stack.ts";
import { onStage, type Stage } from "../test/support/stage.ts";
import { waitFor } from "../test/support/wait.ts";
import { type Figure, figure } from "./figure.ts";
import { shellLoop } from "./peers.ts";

/** A tool that has not brought the site back by then is taken to leave it down. */
const LONGEST_MS = 60_000;
/** The site counts as back once it has served for this long. */
const STEADY_MS = 3000;
const UP = ["up", "--detach", "--no-deps", "api"];
const TUNED = { every: "1s", tolerate: "3s", stop_timeout: "2s" };

type Shop = Stage & { stack: ReferenceStack };

function onShop(work: (shop: Shop) => Promise<Figure[]>): Promise<Figure[]> {
  return onStage(async (stage) => work({ ...stage, stack: await new ReferenceStack(stage.engine).up() }));
}

/** The seconds of bad answers that one visitor gets from `fault`, or Infinity if they do not end. */
async function secondsLost({ stack }: Shop, fault: () => Promise<unknown>): Promise<number> {
  const visitor = stack.visit();
  const endMs = performance.now() + LONGEST_MS;
  await fault();
  let servesSinceMs = performance.now();
  const isSteady = async (): Promise<boolean> => {
    if (!(await stack.serves())) servesSinceMs = performance.now();
    return performance.now() - servesSinceMs > STEADY_MS || sleep(250, false);
  };
  const leftMs = Math.max(endMs - performance.now(), 0) + 2 * STEADY_MS;
  const isBack = await waitFor("the site", isSteady, leftMs).catch(() => false);
  const { downMs } = await visitor.leave();
  return isBack ? downMs / 1000 : Number.POSITIVE_INFINITY;
}

const freeze = ({ stack }: Shop) => stack.signal("STOP", "api");
const move = ({ stack, engine }: Shop) =>
  FAULTS.find(({ name }) => name === "api moved")?.cause(stack, engine);

/** From a start of the API to its first answer. */
async function startSeconds(shop: Shop): Promise<number> {
  await shop.engine.docker("stop", containerOf("api"));
  await shop.engine.docker("start", containerOf("api"));
  const { State } = await shop.engine.api.getContainer(containerOf("api")).inspect();
  await waitFor("the site", () => shop.stack.serves());
  const seconds = (Date.now() - Date.parse(State.StartedAt)) / 1000;
  await shop.stack.isSound();
  return seconds;
}

async function withHeal(shop: Shop): Promise<Figure[]> {
  const { heal, stack } = shop;
  Object.assign(heal.env, stack.env);
  const start = await startSeconds(shop);
  let printed = 0;
  const logSince = (): string => {
    const entries = [...readAudit(new StateDirectory(heal.stateDir))].slice(printed);
    printed += entries.length;
    return entries.map(({ at, service = "", text }) => `  ${at.slice(14, 23)} ${service} ${text}`).join("\n");
  };
  const figures = [figure("the API's own start", start, "s")];
  const row = (name: string, seconds: number, goal: number): void => {
    figures.push(figure(`heal: ${name}`, seconds, "s", goal && Number((goal + start).toFixed(1))));
    if (process.env.HEAL_BENCH_ALONE) console.log(`${name}: ${seconds} s\n${logSince()}`);
    if (seconds === Number.POSITIVE_INFINITY) throw new Error(`heal left the site down: ${name}.`);
  };

  // The policy of `heal init`, with what it offers in comments. Only `soak` is shortened.
  const policy = parse((await heal.run("init")).stdout);
  const { api } = policy.services;
  const use = (more: string[], defaults = {}): void => {
    Object.assign(api, {
      allow: ["start", "restart", "rollback", "emergency", ...more],
      pages: [{ url: stack.url }],
    });
    if (more.includes("trial")) api.trial = { jobs: true };
    else api.trial = undefined;
    heal.policyText(stringify({ ...policy, defaults: { soak: "0s", ...defaults } }));
  };
  const deploy = () => heal.run("deploy", "api", "--", ...stack.command(...UP));
  const recover = async (): Promise<void> => {
    await stack.release("good");
    const { code, stdout, stderr } = await deploy();
    if (code !== 0) throw new Error(`A good release did not pass:\n${stdout}${stderr}`);
    await heal.run("reset");
  };

  const deploys: [string, ReleaseKind, string[], number][] = [
    ["bad release, with trial", "errors", ["trial"], 0],
    ["bad release that answers errors", "errors", [], 13],
    ["bad release with a blank page", "blank", [], 10],
    ["bad release that crashes", "crash", [], 1.3],
  ];
  for (const [name, kind, more, goal] of deploys) {
    use(more);
    await heal.run();
    await stack.release(kind);
    row(name, await secondsLost(shop, deploy), goal);
    if (more.length === 0) await recover();
  }

  const underDaemon = async (work: () => Promise<void>): Promise<void> => {
    const daemon = await startDaemon(heal, "--interval", "1m");
    await daemon.says("api is healthy");
    await work();
    daemon.child.kill("SIGTERM");
    await daemon.finished;
  };
  await underDaemon(async () => {
    await stack.release("errors");
    row("bad release, unannounced", await secondsLost(shop, () => stack.compose(...UP)), 18);
    await stack.isSound();
    row("the same release again", await secondsLost(shop, () => stack.compose(...UP)), 6);
    await recover();
    row("hang", await secondsLost(shop, () => freeze(shop)), 27);
    await stack.isSound();
    row("proxy keeps an old address", await secondsLost(shop, async () => move(shop)), 5);
    await stack.isSound();
  });
  for (const check of api.http) check.timeout = "1s";
  use([], TUNED);
  await heal.run("reset");
  await underDaemon(async () =>
    row("hang, with short waits", await secondsLost(shop, () => freeze(shop)), 8),
  );
  return figures;
}

/** Puts the shop right by hand. */
async function mend({ stack }: Shop): Promise<void> {
  await stack.release("good");
  await stack.compose(...UP);
  await stack.compose("restart", "proxy");
  await stack.isSound();
}

const BAD: [string, ReleaseKind][] = [
  ["bad release that answers errors", "errors"],
  ["bad release with a blank page", "blank"],
  ["bad release that crashes", "crash"],
];

/** Compose goes back by itself from nothing, so it gets a script that does so as soon as `--wait` fails. */
async function withComposeWait(shop: Shop): Promise<Figure[]> {
  const { stack, engine } = shop;
  const figures: Figure[] = [];
  for (const [name, kind] of BAD) {
    await engine.docker("tag", "shop-app", "shop-app:previous");
    await stack.release(kind);
    const goBack = () =>
      engine.docker("tag", "shop-app:previous", "shop-app").then(() => stack.compose(...UP));
    const seconds = await secondsLost(shop, () => stack.compose(...UP, "--wait").catch(goBack));
    figures.push(figure(`compose up --wait: ${name}`, seconds, "s"));
    await mend(shop);
  }
  return figures;
}

async function withRestartLoop(shop: Shop): Promise<Figure[]> {
  const { child } = await shellLoop(shop, []);
  const figures: Figure[] = [];
  const row = async (name: string, fault: () => Promise<unknown>): Promise<void> => {
    figures.push(figure(`5 s restart loop: ${name}`, await secondsLost(shop, fault), "s"));
    await mend(shop);
  };
  for (const [name, kind] of BAD) {
    await shop.stack.release(kind);
    await row(name, () => shop.stack.compose(...UP));
  }
  await row("hang", () => freeze(shop));
  await row("proxy keeps an old address", async () => move(shop));
  child.kill("SIGKILL");
  return figures;
}

/**
 * Visitor-seconds lost on the reference stack. Each tool has a shop of its own, and they run side by side.
 * HEAL_BENCH_ALONE=1 leaves the other tools out, and prints heal's log after each fault.
 */
export async function benchDowntime(): Promise<Figure[]> {
  const tools = process.env.HEAL_BENCH_ALONE ? [withHeal] : [withHeal, withComposeWait, withRestartLoop];
  return (await Promise.all(tools.map(onShop))).flat();
}
