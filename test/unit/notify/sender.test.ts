import { expect, test, vi } from "vitest";
import { CAPACITY } from "../../../src/notify/outbox.ts";
import { bed, hook } from "./bed.ts";

test("a failed message keeps its place, and holds up no other channel", async () => {
  let down = true;
  const { clock, sent, tell, deliver, state } = bed([hook("a"), hook("b")], (url) =>
    url === "a" && down ? { kind: "failed", reason: "down" } : { kind: "delivered" },
  );
  tell("escalated");
  tell("resolved");
  await deliver();
  expect(sent.splice(0)).toEqual(["a escalated", "b escalated", "b resolved"]);
  down = false;
  clock.now = 1000;
  await deliver();
  expect(sent).toEqual(["a escalated", "a resolved"]);
  expect(state.outbox).toEqual([]);
});

test.each([
  ["doubles up to a minute", undefined, [0, 1, 3, 7, 15, 31, 63, 123, 183]],
  ["obeys Retry-After beyond that", 90_000, [0, 90, 180]],
])("the back-off %s", async (_, retryAfterMs, expected) => {
  const tries = [];
  const { clock, tell, deliver } = bed([hook("a")], () => {
    tries.push(clock.now / 1000);
    return { kind: "failed", reason: "down", retryAfterMs };
  });
  tell("escalated");
  for (; clock.now <= 200_000; clock.now += 1000) await deliver();
  expect(tries).toEqual(expected);
});

test("a mended address gets what the broken one missed", async () => {
  const broken = bed([hook("typo")], () => ({ kind: "failed", reason: "down" }));
  broken.tell("escalated");
  await broken.deliver();
  const mended = bed([hook("right")], undefined, broken.state);
  await mended.deliver();
  expect(mended.sent).toEqual(["right escalated"]);
});

test("filters choose by event and service, and a routine cure must be asked for", async () => {
  const { sent, tell, deliver } = bed([
    hook("all"),
    hook("cures", { events: ["healed"] }),
    hook("db", { services: ["db"] }),
  ]);
  tell("healed", { routine: true });
  tell("escalated");
  tell("notice", { service: null });
  await deliver();
  expect(sent.sort()).toEqual(["all escalated", "all notice", "cures healed", "db notice"]);
});

test("a run under another policy neither takes nor drops this one's messages", async () => {
  const timer = bed([hook("pager")], () => ({ kind: "failed", reason: "down" }), undefined, "/etc/heal.yml");
  timer.tell("escalated");
  const deploy = bed([hook("chat")], undefined, timer.state, "/ci/heal.yml");
  deploy.tell("notice");
  await deploy.deliver();
  expect(deploy.sent).toEqual(["chat notice"]);
  expect(timer.state.outbox.map(({ message }) => message.event)).toEqual(["escalated"]);
});

const DELIVERED = { kind: "delivered" };
const REJECTED = { kind: "failed", reason: "HTTP 500", rejected: true };
const about = (service: string) => ({ service, incident: service, text: service });
const picky = () => bed([hook("a")], (_, { text }) => (text.includes("poison") ? REJECTED : DELIVERED));

test("a message that the receiver always rejects lets the others pass, and is given up in the end", async () => {
  const { tell, minutesPass, taken, state } = picky();
  tell("escalated", about("poison"));
  tell("escalated", about("db"));
  await minutesPass(2);
  expect(taken).toEqual([]);
  await minutesPass(1);
  expect(taken.map(({ service }) => service)).toEqual(["db"]);
  for (const event of ["resolved", "escalated"]) {
    await minutesPass(10);
    expect(state.outbox).toHaveLength(1);
    tell(event, about("db"));
    await minutesPass(1);
  }
  expect(taken).toHaveLength(3);
  expect(state.outbox).toEqual([]);
});

test("it holds up its own all-clear for a quarter of an hour, and is never sent after it", async () => {
  const { tell, minutesPass, taken, state } = picky();
  tell("escalated", { text: "poison" });
  tell("resolved");
  await minutesPass(15);
  expect(taken).toEqual([]);
  await minutesPass(1);
  expect(taken.map(({ event }) => event)).toEqual(["resolved"]);
  expect(state.outbox).toEqual([]);
});

test("in a chat, it does not take its group down with it", async () => {
  const chat = bed([{ type: "slack", url: "a" }], (_, { text }) =>
    text.includes("poison") ? REJECTED : DELIVERED,
  );
  chat.tell("escalated", about("poison"));
  chat.tell("escalated", about("db"));
  await chat.minutesPass(3);
  chat.tell("escalated", about("api"));
  await chat.minutesPass(3);
  expect(chat.taken.map(({ service }) => service)).toEqual(["api", "db"]);
});

test.each([REJECTED, { kind: "failed", reason: "ECONNREFUSED" }])(
  "an hour of $reason for everything loses nothing, keeps the order and costs two tries a round",
  async (failure) => {
    let answer = failure;
    const { tell, minutesPass, taken, sent } = bed([hook("a")], () => answer);
    const told = ["escalated", "resolved"].flatMap((event) =>
      ["web", "db", "api"].map((name) => [event, name]),
    );
    for (const [event, name] of told) tell(event, about(name));
    await minutesPass(60);
    expect(sent.length).toBeLessThanOrEqual(120);
    answer = DELIVERED;
    await minutesPass(1);
    expect(taken.map(({ event, service }) => [event, service])).toEqual(told);
  },
);

test("a partial delivery holds nothing up, is repeated twice, and not once it is outdated", async () => {
  const { tell, minutesPass, sent, state } = bed([hook("a")], () => ({
    kind: "partial",
    reason: "HTTP 424",
  }));
  tell("escalated");
  await minutesPass(1);
  tell("resolved");
  await minutesPass(1);
  expect(sent.splice(0)).toEqual(["a escalated", "a escalated", "a resolved"]);
  await minutesPass(30);
  expect(sent).toEqual(["a resolved", "a resolved"]);
  expect(state.outbox).toEqual([]);
});

test("a dead channel's full backlog costs a working channel nothing", async () => {
  const { tell, deliver, sent, state } = bed([hook("dead"), hook("live")], (url) =>
    url === "dead" ? { kind: "failed", reason: "down" } : DELIVERED,
  );
  for (let n = 0; n < CAPACITY; n++) tell("escalated", about(`s${n}`));
  await deliver();
  sent.length = 0;
  tell("notice");
  await deliver();
  expect(sent).toEqual(["live notice"]);
  expect(state.outbox).toHaveLength(CAPACITY);
});

test("1,000 messages at once cost each channel two writes", async () => {
  const { tell, deliver, taken, store } = bed([{ type: "pagerduty" }, { type: "slack", url: "b" }]);
  for (let n = 0; n < 1000; n++) tell("escalated", about(`s${n}`));
  const change = vi.spyOn(store, "change");
  await deliver();
  expect(taken).toHaveLength(1001);
  expect(change).toHaveBeenCalledTimes(4);
});

test("a run that dies while sending loses nothing, and what it repeats keeps its id", async () => {
  const killed = bed([hook("a")], (_, { event }) =>
    event === "resolved" ? new Promise(() => {}) : DELIVERED,
  );
  killed.tell("escalated");
  killed.tell("resolved");
  void killed.deliver();
  await vi.waitFor(() => expect(killed.sent).toHaveLength(2));
  const next = bed([hook("a")], undefined, structuredClone(killed.state));
  await next.deliver();
  expect(next.sent).toEqual([]);
  await next.minutesPass(2);
  expect(next.sent).toEqual(["a escalated", "a resolved"]);
  expect(next.taken[0].id).toBe(killed.taken[0].id);
});

test("a slow channel does not keep a run from ending", async () => {
  const slow = bed([{ type: "pagerduty" }], () => {
    slow.clock.now += 9000;
    return DELIVERED;
  });
  for (let n = 0; n < 100; n++) slow.tell("escalated", about(`s${n}`));
  await slow.deliver();
  expect(slow.clock.now).toBeLessThan(60_000);
  expect(slow.state.outbox).toHaveLength(100 - slow.taken.length);
});
