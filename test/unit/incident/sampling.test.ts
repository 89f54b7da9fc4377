import { describe, expect, test } from "vitest";
import { toUsage } from "../../../src/docker/usage.ts";
import { numberIn } from "../../../src/model/number-text.ts";
import { judgeMemory } from "../../../src/trends/memory-finding.ts";
import { SeriesStore } from "../../../src/trends/series-store.ts";
import { containerOf } from "../../support/facts.ts";

const MB = 2 ** 20;
const CGROUPS = {
  v1: ({ heap, shared, cache }) => ({
    total_rss: heap,
    total_cache: cache + shared,
    total_active_anon: heap,
    total_inactive_anon: shared,
    total_active_file: cache,
  }),
  v2: ({ heap, shared, cache }) => ({
    anon: heap,
    shmem: shared,
    file: cache + shared,
    active_anon: heap,
    inactive_anon: shared,
    active_file: cache,
  }),
};

describe.each(Object.entries(CGROUPS))("on cgroup %s", (_, statsOf) => {
  test.each([
    ["a growing file cache is no leak", (step) => ({ cache: step * 18 * MB }), false],
    ["growing shared memory is one", (step) => ({ shared: step * 18 * MB }), true],
    ["a garbage collector's sawtooth is none", (step) => ({ heap: (100 + (step % 5) * 90) * MB }), false],
  ])("%s", (_, at, expected) => {
    const history = new SeriesStore();
    const container = containerOf();
    const sentences = Array.from({ length: 48 }, (_, step) => {
      const parts = { heap: 100 * MB, shared: 0, cache: 0, ...at(step) };
      const memory_stats = {
        usage: parts.heap + parts.shared + parts.cache,
        limit: 1024 * MB,
        stats: statsOf(parts),
      };
      const usage = toUsage({ memory_stats }, container);
      const bytes = history.add("memory", "run", step * 900_000, usage.memoryBytes);
      return judgeMemory({ bytes, limit: usage.memoryLimitBytes }, undefined).sentence;
    });
    expect(sentences.some((sentence) => sentence.includes("grew"))).toBe(expected);
  });
});

test("history is bounded, still reaches far back, and starts over with a new container", () => {
  const history = new SeriesStore();
  for (let minute = 0; minute < 2000; minute++) history.add("memory", "a", minute * 60_000, minute);
  const series = history.series("memory");
  expect(series).toHaveLength(288);
  expect(series.at(-1).atMs - series[0].atMs).toBeGreaterThan(86_400_000);
  expect(history.add("memory", "b", 2000 * 60_000, 1)).toHaveLength(1);
});

const METRICS = `# HELP done_total Jobs.\r\ndone_total{queue="a",note="x} 9"} 3 1700000000\r\ndone_total{queue="b"} 1e1\r\ndone_total_seconds 99\r\nbroken NaN\r\n`;

test.each([
  ["42\n", {}, 42],
  ["", {}, undefined],
  ["(integer) 42", {}, undefined],
  ['{"pool": {"waiting": 7}}', { json: "pool.waiting" }, 7],
  ['{"pools": [{"n": "7"}]}', { json: "pools[0].n" }, 7],
  ['{"pool.waiting": 7}', { json: "pool.waiting" }, 7],
  ['{"pool": {"waiting": null}}', { json: "pool.waiting" }, undefined],
  [METRICS, { metric: "done_total" }, 13],
  [METRICS, { metric: 'done_total{queue="a"}' }, 3],
  [METRICS, { metric: "done" }, undefined],
  [METRICS, { metric: "broken" }, undefined],
])("%j read as %j gives %s", (text, source, value) => {
  expect(numberIn(text, source)).toEqual(value === undefined ? { problem: expect.any(String) } : { value });
});

test.each([
  ["freed nothing is not believed yet", 685, "undecided"],
  ["freed memory is", 200, "clear"],
])("a remedy for a leak that %s", (_, megabytes, verdict) => {
  const bytes = [{ atMs: 1000, value: megabytes * MB }];
  const evidence = { bytes, limit: 1024 * MB, remedied: { atMs: 0, value: 685 * MB } };
  const watch = { above: { share: 0.9 }, forMs: 900_000, try: ["flush"] };
  expect(judgeMemory(evidence, watch).verdict).toBe(verdict);
});
