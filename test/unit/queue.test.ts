import { expect, test } from "vitest";
import { type Next, Queue } from "../../src/reconcile/queue.ts";
import { VirtualClock } from "../simulation/model/clock.ts";

/** Each turn takes 100 ms and gives the next of the service's answers. */
function bed(answers: Record<string, ((nowMs: number) => Next)[]>, lasting = true) {
  const clock = new VirtualClock();
  const turns: string[] = [];
  const turn = async (name: string) => {
    turns.push(`${name} ${clock.elapsedMs}`);
    await clock.sleep(100);
    return answers[name]?.shift()?.(clock.nowMs()) ?? {};
  };
  return { clock, turns, queue: new Queue(clock, turn, lasting) };
}

const again =
  (ms: number, rest: Next = {}) =>
  (nowMs: number) => ({ againAtMs: nowMs + ms, ...rest });

test("the daemon comes back when a service asks, and a pass only for a verdict", async () => {
  for (const [lasting, expected] of [
    [true, ["web 0", "web 1100", "web 6200"]],
    [false, ["web 0", "web 1100"]],
  ] as const) {
    const { clock, turns, queue } = bed({ web: [again(1000, { awaited: true }), again(5000)] }, lasting);
    queue.add("web");
    await clock.advance(60_000);
    expect(turns).toEqual(expected);
  }
});

test("a verdict makes those due at once that wait for it", async () => {
  const { clock, turns, queue } = bed({
    web: [again(5000, { waitsFor: "db" })],
    db: [again(1000, { awaited: true })],
  });
  for (const name of ["web", "db", "other"]) queue.add(name);
  await clock.advance(60_000);
  expect(turns).toEqual(["web 0", "db 0", "other 0", "db 1100", "web 1200"]);
});

test("a verdict that comes during a look at a waiting service is not lost", async () => {
  const { clock, turns, queue } = bed({ web: [again(5000, { waitsFor: "db" })] });
  queue.add("db");
  await clock.advance(50);
  queue.add("web");
  await clock.advance(1000);
  expect(turns).toEqual(["db 0", "web 50", "web 150"]);
});

test("a service never has two turns at once, and what is asked during one follows it", async () => {
  const { clock, turns, queue } = bed({});
  for (const _ of [1, 2, 3]) queue.add("web");
  await clock.advance(1000);
  expect(turns).toEqual(["web 0", "web 100"]);
});

test("a pass is over only when those that it woke have their verdicts", async () => {
  const { clock, turns, queue } = bed({ db: [() => ({ wakes: ["web"] })] }, false);
  let overAtMs = 0;
  queue.add("db");
  void queue.settled().then(() => {
    overAtMs = clock.elapsedMs;
  });
  await clock.advance(1000);
  expect([turns, overAtMs]).toEqual([["db 0", "web 100"], 200]);
});

test("once stopped, it lets a turn end and begins no other", async () => {
  const { clock, turns, queue } = bed({ web: [again(0, { awaited: true, wakes: ["db"] })] });
  queue.add("web");
  queue.stop();
  await Promise.all([queue.settled(), clock.advance(1000)]);
  expect(turns).toEqual(["web 0"]);
});
