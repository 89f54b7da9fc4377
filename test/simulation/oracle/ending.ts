import type { Message } from "../../../src/model/message.ts";
import { type Name, SERVICES, TWIN } from "../history.ts";
import { type Box, isUp, serves } from "../model/box.ts";
import { isStandIn } from "../world.ts";
import type { Oracle } from "./oracle.ts";

/** Judges what is left once the host has been calm for some passes. */
export function judgeEnding(oracle: Oracle) {
  judgeMessages(oracle, allMessagesOf(oracle));
  const messages = messagesOf(oracle);
  for (const service of SERVICES) {
    judgeLeftovers(oracle, service, messages);
    judgeCure(oracle, service, messages);
  }
}

export function lacksAllClear(oracle: Oracle, service: Name | null) {
  if (!service) return isCallingForHelp(messagesOf(oracle), null);
  const [up, second] = oracle.world.boxesOf(service).filter(isUp);
  return !!up && !second && serves(up) && !isStandIn(up) && isCallingForHelp(messagesOf(oracle), service);
}

export function hasRelapsed(oracle: Oracle, service: Name | null) {
  const own = messagesOf(oracle).filter((each) => each.service === service);
  const last = own.findLast(({ event }) => event === "escalated");
  return own.some(({ event, incident }) => event === "resolved" && incident === last?.incident);
}

/** Those of the slow pass's findings say nothing of whether a service serves. */
function messagesOf(oracle: Oracle) {
  return allMessagesOf(oracle).filter(({ incident }) => !oracle.truth.findings.has(incident));
}

function allMessagesOf({ world }: Oracle) {
  return [...new Map(world.received.map((message) => [message.id, message])).values()];
}

function judgeMessages(oracle: Oracle, messages: Message[]) {
  const { world, announced } = oracle;
  const isClosing = ({ event }: Message) => event === "resolved" || event === "healed";
  const got = messages.filter((each) => each.event === "escalated" || isClosing(each));
  for (const _ of got) world.count("messages");
  for (const incident of new Set([...announced, ...got].map((each) => each.incident))) {
    const due = announced.filter((each) => each.incident === incident).map(({ kind }) => kind);
    const story = got.filter((each) => each.incident === incident).map(({ event }) => event);
    // An incident that relapses is told again under its id, once for each time.
    const order = new RegExp(`^${roundsOf(due).join(" ")}$`);
    if (!order.test(story.join(" ")) || story.length > due.length)
      oracle.fail(7, `${incident} went "${due.join(" ")}", and the receiver got "${story.join(" ")}"`);
  }
  if (world.openStore().store.read().outbox.length > 0) oracle.fail(7, "messages are left in the outbox");
  if (isCallingForHelp(messages, null)) oracle.fail(7, "a trouble of heal's own is over, with no all-clear");
}

/** The messages that are due for each time that an incident was open. */
function roundsOf(due: string[]) {
  const rounds = due.join(" ").split(/(?<=closed) /);
  return rounds.map((round) =>
    round === "closed"
      ? "healed"
      : round.endsWith("closed")
        ? "(escalated )+resolved"
        : "escalated( escalated)*",
  );
}

function isCallingForHelp(messages: Message[], service: string | null) {
  const own = messages.filter((each) => each.service === service);
  return own.some(
    ({ event, incident }, index) =>
      event === "escalated" &&
      !own.slice(index).some((each) => each.event === "resolved" && each.incident === incident),
  );
}

/** Either selector of a container may call for it. */
function isAnyCalling(messages: Message[], service: Name) {
  return isCallingForHelp(messages, service) || (service === "web" && isCallingForHelp(messages, TWIN));
}

/** A person's hold is never undone, so what heal began may have to wait behind it. */
function isHeld({ world, truth }: Oracle, service: Name) {
  const isProjectDown = SERVICES.every((each) => world.boxesOf(each).length === 0);
  const isLeftToSwarm = service === "db" && world.setting.dbOwner === "swarm";
  return (
    isProjectDown ||
    truth.wentWithProject.has(service) ||
    isLeftToSwarm ||
    truth.mayStayStopped(service) ||
    world
      .boxesOf(service)
      .some((box) => box.status === "paused" || truth.stops.has(box) || truth.disowned.has(box))
  );
}

function judgeLeftovers(oracle: Oracle, service: Name, messages: Message[]) {
  const { world, truth } = oracle;
  if (isHeld(oracle, service)) return;
  const boxes = world.boxesOf(service);
  const phase = world.openStore().releaseStore.swap(service)?.phase ?? "serving";
  if (phase !== "serving") oracle.fail(8, `a swap of ${service} is still ${phase}`);
  if (boxes.some(({ name }) => name.includes(".heal-new-")))
    oracle.fail(8, `a stand-in of ${service} lies around`);
  const front = world.front(service);
  if (front && front.restartPolicy.name !== world.setting[service].restart)
    oracle.fail(8, `${service} has lost its restart policy`);
  const abandoned = front && truth.stoppedByHeal.has(front) && !boxes.some(isUp);
  const waits = service === "web" && world.setting.webNeedsDb && isCallingForHelp(messages, "db");
  if (abandoned && !isAnyCalling(messages, service) && !waits)
    oracle.fail(8, `heal stopped ${service}, left it down and called nobody`);
}

function judgeCure(oracle: Oracle, service: Name, messages: Message[]) {
  const { world, truth } = oracle;
  const boxes = world.boxesOf(service);
  const serving = boxes.filter(serves);
  const calling = isCallingForHelp(messages, service);
  if (serving.length > 0) {
    if (lacksAllClear(oracle, service))
      oracle.fail(7, `${service} is well, and its incident has no closing message`);
    if (!calling && serving.some(isStandIn)) oracle.fail(7, `nobody was told of ${service}'s stand-in`);
    return;
  }
  if (isHeld(oracle, service)) return;
  const waits = service === "web" && world.setting.webNeedsDb && !world.boxesOf("db").some(serves);
  if (!isAnyCalling(messages, service) && !(waits && isCallingForHelp(messages, "db")))
    return oracle.fail(7, `${service} does not serve, and nobody was called`);
  const [box, second] = boxes;
  const hasBudget = truth.brokeUntilMs[service] < world.clock.elapsedMs;
  // After the clock was set back, an exit that cannot be explained goes to a person.
  const isExplained = !box || isUp(box) || !truth.exitsOutOfOrder.has(box);
  const mayRepair =
    isExplained &&
    (hasBudget || !world.setting.hasTwin) &&
    !world.setting.allowedForMs &&
    !(service === "db" && world.setting.dbOwner);
  if (
    box &&
    !second &&
    !waits &&
    mayRepair &&
    !truth.spent.has(service) &&
    isCurable(box, world.setting[service].allow)
  )
    oracle.fail(0, `${service} is curable within its budget, and was not cured`);
}

function isCurable(box: Box, allow: string[]) {
  if (box.program.quality !== "good" || box.sickness === "incurable") return false;
  if (box.status === "running") return allow.includes("restart");
  // With these codes and no event, docs/decisions.md has heal ask a person.
  return allow.includes("start") && ![0, 137, 143].includes(box.exitCode);
}
