import type { HealProcess } from "../heal-process.ts";
import type { Name } from "../history.ts";
import { type Box, isUp } from "../model/box.ts";
import type { Write } from "../model/engine-client.ts";
import { isStandIn, serviceOf, subjectOf } from "../world.ts";
import { judgePrune } from "./host.ts";
import { type Oracle, stateOf } from "./oracle.ts";
import { BLINK_MS, judgeRepair, REPAIRS } from "./repairs.ts";
import type { Intent, Stop } from "./truth.ts";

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
  if (verb === "prune") return judgePrune(oracle, run);
  const box = world.engine.boxes.find(({ id, name }) => id === target || name === target);
  const service = (box && serviceOf(box)) ?? (/web|db/.exec(target)?.[0] as Name | undefined);
  if (oracle.knownTo(run).unknown.has(`${verb} ${target}`))
    oracle.fail(1, `${verb} was sent again with no look`);
  // Its container is gone, so the engine refuses it.
  if (!service) return;
  const intents = truth.intents.filter((each) => subjectOf(each.service) === service);
  // The placeholder of an image belongs to no other selector's claim.
  const isOfImage = verb === "guard" || target.startsWith("heal-keep-");
  const concerns = ({ action }: Intent) => action.endsWith("-image") === isOfImage;
  const intent = intents.findLast((each) => each.run === run && each.open && concerns(each));
  const holders = world
    .openStore()
    .store.read()
    .claims.filter((claim) => subjectOf(claim.service ?? service) === service)
    .filter(
      (claim) =>
        claim.service === intent?.service || (!isOfImage && (claim.deploy || claim.containers.length > 0)),
    )
    .flatMap(({ lease }) => world.leases.get(lease)?.run ?? []);
  if (intent && (!holders.includes(run) || holders.some((holder) => holder !== run)))
    oracle.fail(1, `${verb} ${target} without the only claim`);

  if (!intent || !VERBS[intent.action]?.includes(verb))
    return oracle.fail(1, `${verb} ${target} with no intent in the audit log`);
  // On a full disk, an action ends without its outcome.
  const isUnderWay = (other: Intent) =>
    !other.ended && !other.run.dead && other.atMs > truth.disturbedUntilMs;
  if (intents.some((other) => other !== intent && concerns(other) && isUnderWay(other)))
    oracle.fail(1, `${verb} ${target} while another action on it is under way`);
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
