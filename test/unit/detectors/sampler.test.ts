import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../../src/model/time.ts";
import { Sampler } from "../../../src/trends/sampler.ts";
import { SeriesStore } from "../../../src/trends/series-store.ts";
import { containerOf } from "../../support/facts.ts";

const PASS_MS = 15 * MINUTE;
const restartAbove = (share: number) => ({ above: { share }, forMs: PASS_MS, try: ["restart"] });

/** A service whose containers' memory, in percent of the limit, is a function of time. */
function serviceWith(memory, ...percentsAt: ((atMs: number) => number)[]) {
  const clock = {
    atMs: 0,
    nowMs: () => clock.atMs,
    sleep: async (ms: number) => {
      clock.atMs += ms;
    },
  };
  const containers = percentsAt.map((_, index) =>
    containerOf({ name: `web-${index}`, run: "first", startedAtMs: -HOUR }),
  );
  const lines: { atMs: number; text: string }[] = [];
  const sampler = new Sampler({
    service: { name: "web", memory, signals: [], http: [], pages: [] },
    serving: () => containers,
    pulse: { looks: 0, misses: 0, upsets: 0, latenciesMs: [] },
    inventory: {
      usage: async (container) => ({
        memoryBytes: 1e7 * percentsAt[containers.indexOf(container)](clock.atMs),
        memoryLimitBytes: 1e9,
        cpuSeconds: 0,
        cores: 1,
        periods: 0,
        throttledPeriods: 0,
        processes: 1,
      }),
      log: async (_, sinceMs) => lines.flatMap(({ atMs, text }) => (atMs > sinceMs ? text : [])).join("\n"),
    },
    scrub: String,
    clock,
    series: new SeriesStore(),
  });
  const look = async (afterMs = 0) => {
    clock.atMs += afterMs;
    const finding = (await sampler.takeAll()).find(({ key }) => key === "memory");
    return { ...finding, percent: percentsAt[0](clock.atMs) };
  };
  /** Looks until `untilMs`, or until the first container is at its limit. */
  const run = async (driver: "timer" | "daemon", untilMs: number) => {
    const looks = [];
    while (clock.atMs <= untilMs && percentsAt[0](clock.atMs) < 100) {
      looks.push(await look());
      clock.atMs = Math.min(clock.atMs + PASS_MS, (driver === "daemon" && sampler.againAtMs) || Infinity);
    }
    return looks;
  };
  const logs = (text: string) => lines.push({ atMs: ++clock.atMs, text });
  return { sampler, clock, containers, look, run, logs };
}

const filling =
  (inMs: number, upTo = 100) =>
  (atMs: number) =>
    Math.min(upTo, 2 + (98 * atMs) / inMs);
const firstFound = (looks) => looks.find(({ verdict }) => verdict === "found");

describe.each(["timer", "daemon"] as const)("under the %s", (driver) => {
  test.each([5 * MINUTE, 90 * MINUTE, 3 * HOUR, 12 * HOUR])(
    "a cache that stops at 88%% is left (%i ms)",
    async (inMs) => {
      const looks = await serviceWith(restartAbove(0.9), filling(inMs, 88)).run(driver, 2 * inMs);
      expect(firstFound(looks)).toBeUndefined();
    },
  );

  test.each([6 * HOUR, 24 * HOUR])("a leak is noted first, and found from 90%% on (%i ms)", async (inMs) => {
    const looks = await serviceWith(restartAbove(1), filling(inMs)).run(driver, inMs);
    expect(looks.find(({ verdict }) => verdict === "noted").percent).toBeLessThan(75);
    expect(firstFound(looks).percent).toBeGreaterThanOrEqual(90);
  });
});

test.each([20 * MINUTE, 90 * MINUTE])("closer looks catch a leak that takes %i ms", async (inMs) => {
  const looks = await serviceWith(restartAbove(0.9), filling(inMs)).run("daemon", inMs);
  expect(firstFound(looks).percent).toBeGreaterThanOrEqual(90);
  expect(firstFound(looks).percent).toBeLessThan(96);
  expect(looks.length).toBeLessThan(60);
});

test("with closer looks, a cache may stop above 90% where the policy allows that", async () => {
  const looks = await serviceWith(restartAbove(0.97), filling(90 * MINUTE, 95)).run("daemon", 3 * HOUR);
  expect(firstFound(looks)).toBeUndefined();
});

test.each([
  ["level memory", () => 89],
  ["a garbage collector's sawtooth", (atMs) => 60 + ((atMs / 7919) % 25)],
  ["a step", (atMs) => (atMs < HOUR ? 10 : 89)],
])("%s soon needs no closer looks", async (_, percentAt) => {
  const looks = await serviceWith(undefined, percentAt).run("daemon", 24 * HOUR);
  expect(looks.length).toBeLessThan(96 + 20);
});

test("the next look is that of the replica that needs it first", async () => {
  const { sampler, look } = serviceWith(undefined, () => 95, filling(HOUR), filling(3 * HOUR));
  await look();
  expect(sampler.againAtMs).toBeUndefined();
  await look(PASS_MS);
  expect(sampler.againAtMs).toBe(PASS_MS + (45 * MINUTE) / 8);
});

test.each([
  ["goes on", filling(200 * SECOND), "found"],
  ["has stopped", filling(200 * SECOND, 90.2), "undecided"],
  ["is given back", (atMs) => (atMs > 180 * SECOND ? 40 : filling(200 * SECOND)(atMs)), "undecided"],
])("at the fresh look, growth that %s", async (_, percentAt, verdict) => {
  const { look } = serviceWith(restartAbove(0.9), percentAt);
  await look();
  for (let count = 1; count < 18; count++) expect((await look(10 * SECOND)).verdict).not.toBe("found");
  expect((await look(10 * SECOND)).verdict).toBe(verdict);
});

test("with no remedy to try, a person gets up to an hour's notice, and one alarm", async () => {
  const noisy = (atMs: number) => filling(20 * HOUR)(atMs) + 0.7 * Math.sin(atMs);
  const looks = await serviceWith(undefined, noisy).run("daemon", 20 * HOUR);
  expect(firstFound(looks).percent).toBeLessThan(97);
  const since = looks.slice(looks.indexOf(firstFound(looks))).map(({ verdict }) => verdict);
  expect(since.filter((verdict) => verdict === "noted" || verdict === "clear")).toEqual([]);
});

const HEAP = "java.lang.OutOfMemoryError: Java heap space";
const UNCAUGHT = `Exception in thread "worker-1" ${HEAP}`;

test.each([
  [UNCAUGHT, 1, "found"],
  [
    'Exception: java.lang.OutOfMemoryError thrown from the UncaughtExceptionHandler in thread "main"',
    1,
    "found",
  ],
  [HEAP, 2, "noted"],
  [HEAP, 3, "found"],
  ["Caused by: java.lang.OutOfMemoryError: Metaspace", 3, "found"],
  [`{"level":"ERROR","stack_trace":"${HEAP}\\n\\tat App.run"}`, 3, "found"],
  ["System.OutOfMemoryException: Exception of type 'System.OutOfMemoryException' was thrown.", 3, "found"],
  [`search failed: upstream said ${HEAP}`, 9, "noted"],
  [`GET /search?q=${UNCAUGHT} 200`, 9, "noted"],
  ["Picked up JAVA_TOOL_OPTIONS: -XX:+HeapDumpOnOutOfMemoryError", 9, "clear"],
  ["java.lang.OutOfMemoryError: Requested array size exceeds VM limit", 9, "clear"],
])("%s, logged %i times, is %s", async (line, count, verdict) => {
  const { look, logs } = serviceWith(restartAbove(0.9), () => 56);
  for (let each = 0; each < count; each++) logs(line);
  expect((await look(SECOND)).verdict).toBe(verdict);
});

test("a full heap is urgent for an hour, and then a remark", async () => {
  const { look, logs } = serviceWith(undefined, () => 56);
  logs(UNCAUGHT);
  const verdicts = [];
  while (verdicts.length < 5) verdicts.push((await look(PASS_MS - SECOND)).verdict);
  expect(verdicts).toEqual(Array(5).fill("found"));
  expect(await look(PASS_MS)).toMatchObject({
    verdict: "noted",
    sentence: expect.stringContaining("1.2 h ago"),
  });
});

test.each(["restart", "command"])("heap errors from before a %s do not count", async (remedy) => {
  let percent = 56;
  const { sampler, clock, containers, look, logs } = serviceWith(restartAbove(0.9), () => percent);
  logs(UNCAUGHT);
  const finding = await look(SECOND);
  logs(UNCAUGHT);
  clock.atMs += SECOND;
  percent = 20;
  if (remedy === "restart") containers[0] = { ...containers[0], run: "second", startedAtMs: clock.atMs };
  else sampler.forget(finding);
  expect([finding.verdict, (await look(SECOND)).verdict]).toEqual(["found", "clear"]);
});
