import { expect, test } from "vitest";
import { emptyState } from "../../../src/model/state.ts";
import { Notifier } from "../../../src/notify/notifier.ts";
import { MemoryStateStore } from "../../../src/store/state-store.ts";

const hook = (url: string, filter = {}) => ({ type: "webhook", url, headers: {}, ...filter });

function bed(channels, answer = () => ({ kind: "delivered" }), state = emptyState(), policyFile = undefined) {
  const clock = { now: 0, nowMs: () => clock.now };
  const store = new MemoryStateStore(state, clock);
  const sent = [];
  const send = async ({ url }, { event }) => {
    sent.push(`${url} ${event}`);
    return answer(url);
  };
  const notifier = new Notifier({
    channels,
    store,
    clock,
    send,
    hostname: "box",
    policyFile,
    auditHead() {},
    log: { warn() {} },
    print() {},
  });
  const tell = (event, rest = {}) =>
    store.change((change) =>
      notifier.tell(change, { event, incident: "i", service: "web", text: "", ...rest }),
    );
  return { clock, state, sent, tell, deliver: () => notifier.deliver() };
}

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
