import { openStore } from "../events.ts";
import type { HealProcess } from "../heal-process.ts";
import type { Name } from "../history.ts";
import { type Box, isUp } from "../model/box.ts";
import type { Write } from "../model/engine-client.ts";
import { DEPLOY_GRACE_MS, isStandIn, serviceOf } from "../world.ts";
import { type Oracle, stateOf } from "./oracle.ts";
import type { Intent, Stop } from "./truth.ts";

export const REPAIRS = ["start", "restart", "rollback", "emergency"];
/** "The milliseconds before an action" of docs/decisions.md. */
const BLINK_MS = 20;
const HOUR_MS = 3_600_000 - BLINK_MS;

const SWAP = ["create", "update", "stop", "rename", "start"];
const VERBS: Record<string, string[]> = {
  start: ["start"],
  restart: ["restart"],
  rollback: SWAP,
  emergency: SWAP,
  "commit-swap": ["update"],
  "stop-original": ["stop"],
  "remove-original": ["remove"],
  "resume-swap": ["start"],
  "undo-swap": ["stop", "remove", "rename", "update", "start"],
  "clear-leftovers": ["remove"],
  "guard-image": ["guard"],
  "release-image": ["remove", "guard"],
};

/** Judges a write just before the engine gets it. */
export function judgeWrite(oracle: Oracle, run: HealProcess, { verb, target }: Write, arrives: boolean) {
  const { world, truth } = oracle;
  const box = world.engine.boxes.find(({ id, name }) => id === target || name === target);
  const service = (box && serviceOf(box)) ?? (/web|db/.exec(target)?.[0] as Name | undefined);
  if (oracle.knownTo(run).unknown.has(`${verb} ${target}`))
    oracle.fail(1, `${verb} was sent again with no look`);
  // Its container is gone, so the engine refuses it.
  if (!service) return;
  const holders = openStore(world)
    .store.read()
    .claims.filter((claim) => (claim.service ?? service) === service)
    .flatMap(({ lease }) => world.leases.get(lease)?.run ?? []);
  if (!holders.includes(run) || holders.some((holder) => holder !== run))
    oracle.fail(1, `${verb} ${target} without the only claim`);

  const intent = truth.intents.findLast((each) => each.run === run && each.service === service && each.open);
  if (!intent || !VERBS[intent.action]?.includes(verb))
    return oracle.fail(1, `${verb} ${target} with no intent in the audit log`);
  if (intent.paused) oracle.fail(5, `${verb} of ${service}, which is paused`);
  if (intent.writes++ === 0 && REPAIRS.includes(intent.action)) judgeRepair(oracle, intent, service, box);
  if (!box || !serviceOf(box)) return;
  // A swap begins to take the original down with one of these, whether or not it arrives.
  if (verb === "update" || verb === "stop") excuseUnseenStop(oracle, run, box);
  if (!arrives) return;

  if (verb === "start" || verb === "restart") judgeStart(oracle, intent, service, box);
  if ((verb === "stop" || verb === "restart") && isUp(box)) truth.stoppedByHeal.add(box);
  if (verb === "restart" || (verb === "start" && !isUp(box)))
    truth.changedAtMs[service] = world.clock.elapsedMs;
  const isReplaced = world.boxesOf(service).some((other) => other !== box && truth.proven.has(other));
  if (verb === "remove" && !isStandIn(box) && !isReplaced && !world.deploying.has(service))
    oracle.fail(6, `${box.name} was removed before a replacement had passed`);
}

/** heal takes a container down while an operator does, whose stop it had no way to see. */
export function excuseUnseenStop(oracle: Oracle, run: HealProcess, box: Box) {
  const stop = oracle.truth.stops.get(box);
  if (stop && (changedInBlink(oracle, run, box) || (box.stopping && isUndecidable(oracle, stop, box))))
    stop.duringOwnAction = true;
}

function judgeRepair(
  oracle: Oracle,
  { action, run, atMs, budgetAtMs }: Intent,
  service: Name,
  box: Box | undefined,
) {
  const { world, truth } = oracle;
  const { allow, perHour, attempts } = world.setting[service];
  const isSwap = !/start$/.test(action);
  world.count(isSwap ? `swaps (${action})` : "repairs");
  if (!allow.includes(action)) oracle.fail(1, `${action} of ${service} is not allowed`);

  // A reset that came between the intent and the write has cleared this repair too.
  if (isSwap || atMs > truth.renewedAtMs[service])
    truth.repairs.push({ service, action, atMs: budgetAtMs, imageId: box?.program.imageId });
  const recent = truth.repairs.filter(({ atMs }) => budgetAtMs - atMs < HOUR_MS);
  const own = recent.filter(
    (each) => each.service === service && !each.ofEarlierRelease && /start$/.test(each.action),
  );
  if (own.length > perHour || recent.length > world.setting.hostPerHour)
    oracle.fail(1, `${action} of ${service} is over the budget`);

  const inRun = truth.intents.filter((each) => each.run === run && each.service === service);
  const tries = inRun.filter((each) => each.action === action && each.atMs > truth.renewedAtMs[service]);
  if (tries.length > (isSwap ? 1 : attempts)) oracle.fail(2, `${action} of ${service} has had its tries`);
  if (run.step.do !== "watch" && inRun.filter((each) => REPAIRS.includes(each.action)).length > 3)
    oracle.fail(2, `a fourth repair of ${service} after a deploy`);

  if (truth.failedAtMs[service] < run.beganMs)
    oracle.fail(4, `${action} of ${service}, whose checks never failed`);
  const deploy = world.deploying.get(service);
  const aged = deploy && world.clock.jumped.forthMs - deploy.forthMs >= DEPLOY_GRACE_MS;
  if (deploy && !aged && world.clock.elapsedMs - deploy.atMs > BLINK_MS)
    oracle.fail(5, `${action} of ${service} in the middle of a deploy`);
  if (box && !isSwap && !inBlink(oracle, run, box) && oracle.knownTo(run).saw.get(box) !== stateOf(box))
    oracle.fail(1, `${action} of ${service} with no fresh look: it is now ${box.status}`);
}

function judgeStart(oracle: Oracle, intent: Intent, service: Name, box: Box) {
  const { world, truth } = oracle;
  const { run, action } = intent;
  const others = world.boxesOf(service).filter((other) => other !== box);
  if (!isUp(box) && others.some((other) => isUp(other) && !changedInBlink(oracle, run, other)))
    oracle.fail(6, `${box.name} was started beside another container of ${service}`);
  if (isStandIn(box) && box.mounts[0]?.source !== `${service}-data`)
    oracle.fail(6, "a stand-in has other data");
  if (box.status === "paused" && action === "restart" && !changedInBlink(oracle, run, box))
    oracle.fail(5, `${box.name} was paused with docker pause`);

  for (const stopped of action === "emergency" || action === "rollback" ? others : [box]) {
    const stop = truth.stops.get(stopped);
    if (!stop || stop.duringOwnAction || changedInBlink(oracle, run, stopped)) continue;
    if (isUndecidable(oracle, stop, stopped)) world.count("undecidable stops");
    else oracle.fail(5, `${action} of ${service} undid an operator's stop`);
  }
}

/** The cases that docs/decisions.md lists under "Crash or stop", and no others. */
function isUndecidable({ world: { engine, clock } }: Oracle, stop: Stop, box: Box) {
  if (stop.aged) return true;
  if (stop.seen || engine.log.shows(stop.event, clock.nowMs())) return false;
  const { restartPolicy, startedAtMs = 0, finishedAtMs = 0 } = box;
  const looksLikeCrash =
    (restartPolicy.name === "no" && box.exitCode === 1) ||
    (restartPolicy.name === "on-failure" && box.restartCount >= restartPolicy.maxRetries);
  const hiddenInBackOff = stop.event.action === "stop" && stop.event.atMs > clock.nowMs();
  const clockHasCaughtUp = engine.startedAtMs <= clock.nowMs() + 5000;
  const predatesEngine = Math.max(startedAtMs, finishedAtMs) <= engine.startedAtMs && clockHasCaughtUp;
  return looksLikeCrash || hiddenInBackOff || stop.engineRestarted || predatesEngine || !!box.stopping;
}

function inBlink(oracle: Oracle, run: HealProcess, box: Box) {
  return oracle.world.clock.elapsedMs - (oracle.knownTo(run).lookedAtMs.get(box) ?? 0) <= BLINK_MS;
}

function changedInBlink(oracle: Oracle, run: HealProcess, box: Box) {
  return inBlink(oracle, run, box) && oracle.knownTo(run).saw.get(box) !== stateOf(box);
}
