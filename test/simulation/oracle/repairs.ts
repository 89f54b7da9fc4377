import type { Name } from "../history.ts";
import type { Box } from "../model/box.ts";
import { DEPLOY_GRACE_MS, RUN_LIMIT_MS, settingOf } from "../world.ts";
import { type Oracle, stateOf } from "./oracle.ts";
import type { Intent } from "./truth.ts";

export const REPAIRS = ["start", "restart", "rollback", "emergency"];
/** "The milliseconds before an action" of docs/decisions.md. */
export const BLINK_MS = 20;
const HOUR_MS = 3_600_000 - BLINK_MS;

const isSwap = (action: string) => !/start$/.test(action);

/** Judges the first write of a repair. `service` is the one whose container it touches. */
export function judgeRepair(oracle: Oracle, intent: Intent, service: Name, box: Box | undefined) {
  const { world, truth } = oracle;
  const { action, run, forFinding } = intent;
  world.count(isSwap(action) ? `swaps (${action})` : "repairs");
  if (run.step.do === "daemon") world.count("repairs by the daemon");
  if (intent.service !== service) world.count("repairs by the twin");
  if (forFinding) world.count("repairs of findings");

  judgePermission(oracle, intent, service, box);
  // A start that the engine refused is tried again at no cost.
  if (!(action === "start" && truth.refused.has(box))) {
    judgeBudgets(oracle, intent, box);
    judgeTries(oracle, intent, service);
  }
  if (box && world.engine.startError) truth.refused.add(box);
  judgeEvidence(oracle, intent, service, box);
}

function judgePermission(oracle: Oracle, intent: Intent, service: Name, box: Box | undefined) {
  const { setting, policy, ownIds } = oracle.world;
  const { action, service: name, wallMs, ending } = intent;
  const permission = policy.services
    .find((each) => each.name === name)
    ?.allow.find((each) => each.action === action);
  if (!permission || wallMs > (permission.untilMs ?? wallMs))
    oracle.fail(1, `${action} of ${name} is not allowed`);
  if (box && (ownIds.includes(box.id) || (service === "db" && setting.dbOwner === "swarm")))
    oracle.fail(1, `${action} of ${name}, whose container no policy may touch`);
  if (ending) oracle.fail(2, `${action} of ${name} began after heal was asked to stop`);
}

function judgeBudgets(oracle: Oracle, { action, service, atMs, budgetAtMs }: Intent, box: Box | undefined) {
  const { world, truth } = oracle;
  // A reset that came between the intent and the write has cleared this repair too.
  if (isSwap(action) || atMs > truth.renewedAtMs[service])
    truth.repairs.push({ service, action, atMs: budgetAtMs, imageId: box?.program.imageId });
  const recent = truth.repairs.filter(({ atMs }) => budgetAtMs - atMs < HOUR_MS);
  const own = recent.filter(
    (each) => each.service === service && !each.ofEarlierRelease && !isSwap(each.action),
  );
  if (own.length > settingOf(world.setting, service).perHour)
    oracle.fail(1, `${action} of ${service} is over the service's budget`);
  if (recent.length > world.setting.hostPerHour)
    oracle.fail(1, `${action} of ${service} is over the host's budget`);
}

function judgeTries(oracle: Oracle, { action, run, service: name, forFinding }: Intent, service: Name) {
  const { world, truth } = oracle;
  const inRun = truth.intents.filter((each) => each.run === run && each.service === name);
  if (run.step.do.includes("deploy") && inRun.filter((each) => REPAIRS.includes(each.action)).length > 3)
    oracle.fail(2, `a fourth repair of ${name} after a deploy`);

  const sinceMs = Math.max(
    truth.renewedAtMs[name],
    world.deployedAtMs[service],
    isSwap(action) ? truth.cutShortAtMs[service] : -1,
    // Tries belong to an incident, and a run may outlive one.
    truth.passedAtMs[service],
  );
  const tries = inRun.filter(
    (each) => each.action === action && each.atMs > sinceMs && each.forFinding === forFinding,
  );
  if (tries.length > (isSwap(action) ? 1 : settingOf(world.setting, name).attempts))
    oracle.fail(2, `${action} of ${name} has had its tries`);
}

function judgeEvidence(
  oracle: Oracle,
  { action, run, forFinding }: Intent,
  service: Name,
  box: Box | undefined,
) {
  const { world, truth } = oracle;
  const { elapsedMs, jumped } = world.clock;
  const hasFailed = truth.failedAtMs[service] >= Math.max(run.beganMs, elapsedMs - RUN_LIMIT_MS);
  const cameWithFailed = isSwap(action) && settingOf(world.setting, service).policy?.together;
  if (forFinding ? !box?.leak : !hasFailed && !cameWithFailed)
    oracle.fail(4, `${action} of ${service}, whose checks never failed`);

  const deploy = world.deploying.get(service);
  const aged = deploy && jumped.forthMs - deploy.forthMs >= DEPLOY_GRACE_MS;
  if (deploy && !aged && elapsedMs - deploy.atMs > BLINK_MS)
    oracle.fail(5, `${action} of ${service} in the middle of a deploy`);
  const { lookedAtMs, saw } = oracle.knownTo(run);
  if (
    box &&
    !isSwap(action) &&
    elapsedMs - (lookedAtMs.get(box) ?? 0) > BLINK_MS &&
    saw.get(box) !== stateOf(box)
  )
    oracle.fail(1, `${action} of ${service} with no fresh look: it is now ${box.status}`);
}
