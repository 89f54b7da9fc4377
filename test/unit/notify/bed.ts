import { emptyState } from "../../../src/model/state.ts";
import { Notifier } from "../../../src/notify/notifier.ts";
import { MemoryStateStore } from "../../../src/store/state-store.ts";

export const hook = (url: string, filter = {}) => ({ type: "webhook", url, headers: {}, ...filter });

/** A notifier on a clock that the test moves. `sent` has every try, and `taken` the messages that arrived. */
export function bed(
  channels,
  answer = () => ({ kind: "delivered" }),
  state = emptyState(),
  policyFile = undefined,
) {
  let sleepers = [];
  const clock = {
    now: 0,
    nowMs: () => clock.now,
    sleep: (ms) => new Promise((wake) => sleepers.push({ atMs: clock.now + ms, wake })),
  };
  const store = new MemoryStateStore(state, clock);
  const sent = [];
  const taken = [];
  const send = async ({ url }, message) => {
    sent.push(`${url} ${message.event}`);
    const delivery = await answer(url, message);
    if (delivery.kind === "delivered") taken.push(message);
    return delivery;
  };
  const notifier = new Notifier({
    channels,
    store,
    clock,
    send,
    hostname: "box",
    policyFile,
    auditHead: () => ({ seq: 7, hash: "abc" }),
    log: { warn() {} },
    print() {},
  });
  const tell = (event, rest = {}) =>
    store.change((change) =>
      notifier.tell(change, { event, incident: "i", service: "web", text: "", ...rest }),
    );
  const deliver = () => notifier.deliver();
  /** As under a daemon: only the notifier's own timers run. */
  const msPass = async (ms: number) => {
    await new Promise(setImmediate);
    clock.now += ms;
    for (const { atMs, wake } of sleepers) if (atMs <= clock.now) wake();
    sleepers = sleepers.filter(({ atMs }) => atMs > clock.now);
    await new Promise(setImmediate);
  };
  /** As under a timer: one run a minute. */
  const minutesPass = async (minutes: number) => {
    for (let run = 0; run < minutes; run++, clock.now += 60_000) await deliver();
  };
  return { clock, state, store, sent, taken, tell, deliver, msPass, minutesPass };
}
