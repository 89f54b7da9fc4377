import { writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { availabilityText, uptimeBySteps, uptimeOf } from "../../../src/incident/uptime.ts";
import type { Look } from "../../../src/model/history.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/model/time.ts";
import { keepDaemonSign } from "../../../src/store/daemon-sign.ts";
import type { StateDirectory } from "../../../src/store/directory.ts";
import { HistoryReader } from "../../../src/store/history/reader.ts";
import { HistoryRecorder } from "../../../src/store/history/recorder.ts";
import { saveLooks } from "../../../src/store/history/save.ts";
import { NOW } from "../../support/facts.ts";
import { scratchDirectory } from "../store/support/harness.ts";

const WATCH = { everyMs: 200 * DAY, sinceMs: 0 };
const look = (atMs: number, state: Look["state"], more: Partial<Look> = {}): Look => ({
  service: "web",
  atMs,
  state,
  reason: "500",
  ...more,
});
const save = (directory: StateDirectory, ...looks: Look[]) =>
  saveLooks(directory, looks, looks.at(-1)?.atMs ?? 0, WATCH);
const read = (directory: StateDirectory, nowMs = NOW, service = "web") =>
  new HistoryReader(directory).periods(0, nowMs).get(service) ?? [];

test("an outage over midnight is one, and a window counts only its own part of it", () => {
  const directory = scratchDirectory();
  save(directory, look(NOW - DAY, "up"), look(NOW - 4 * HOUR, "down"));
  save(directory, look(NOW - 2 * HOUR, "up"), look(NOW - HOUR, "stopped"), look(NOW, "stopped"));
  const periods = read(directory);
  expect(uptimeOf(periods, NOW - 2 * DAY, NOW)).toEqual({
    ...{ upMs: 21 * HOUR, downMs: 2 * HOUR, plannedMs: HOUR, unknownMs: DAY },
    ...{ outages: 1, availability: 21 / 23 },
  });
  expect(uptimeBySteps(periods, NOW - 5 * HOUR, HOUR, 5).map(({ availability }) => availability)).toEqual([
    1,
    0,
    0,
    1,
    undefined,
  ]);
});

test("files expire after 90 days, but not a service that has been up for longer", () => {
  const directory = scratchDirectory();
  save(directory, look(NOW - 100 * DAY, "down"), look(NOW - 99 * DAY, "up"));
  save(directory, look(NOW - MINUTE, "down"), look(NOW, "up"));
  expect(directory.list("history")).toEqual(["now.json", "periods-2030-01-01.json"]);
  expect(uptimeOf(read(directory), NOW - 90 * DAY, NOW)).toMatchObject({ unknownMs: 0, downMs: MINUTE });
});

test("a service that flaps all day fills bounded space, keeps exact totals and its long outage, and crowds out no other", () => {
  const directory = scratchDirectory();
  const flaps = Array.from({ length: 1000 }, (_, index) => NOW + index * MINUTE).flatMap((atMs, index) => [
    look(atMs, "down", { reason: `flap ${index}` }),
    look(atMs + (index === 500 ? 50 : 2) * SECOND, "up"),
  ]);
  const calm = [look(NOW, "down", { service: "db" }), look(NOW + SECOND, "up", { service: "db" })];
  save(directory, ...calm, ...flaps);
  const periods = read(directory, NOW + DAY);
  expect(periods.length).toBeLessThanOrEqual(1200);
  expect(uptimeOf(periods, NOW, NOW + DAY)).toMatchObject({ outages: 1000, downMs: (999 * 2 + 50) * SECOND });
  expect(periods.find(({ cause }) => cause === "flap 500")).not.toHaveProperty("merged");
  expect(read(directory, NOW + DAY, "db")[0]).toEqual({
    kind: "down",
    fromMs: NOW,
    toMs: NOW + SECOND,
    cause: "500",
    endedBy: "itself",
  });
});

test("a crash between the two writes doubles nothing", () => {
  const directory = scratchDirectory();
  save(directory, look(NOW - HOUR, "up"), look(NOW - 9000, "down"));
  const before = directory.read("history/now.json") ?? "";
  save(directory, look(NOW - 5000, "up"));
  directory.write("history/now.json", before);
  expect(uptimeOf(read(directory), 0, NOW)).toMatchObject({ outages: 1, downMs: 4000 });
  save(directory, look(NOW, "up"));
  expect(uptimeOf(read(directory), 0, NOW)).toMatchObject({ outages: 1, downMs: 9000 });
});

test("a look that another process has overtaken is dropped", () => {
  const directory = scratchDirectory();
  save(directory, look(NOW - 9000, "up"), look(NOW, "up"));
  saveLooks(directory, [look(NOW - 5000, "down")], NOW, WATCH);
  expect(read(directory)).toMatchObject([{ kind: "up", fromMs: NOW - 9000, toMs: NOW }]);
});

test("a damaged file is time that was not watched, and an outage that nobody follows has an unknown end", () => {
  const directory = scratchDirectory();
  saveLooks(directory, [look(NOW - 9000, "up"), look(NOW - 5000, "down"), look(NOW, "down")], NOW);
  writeFileSync(directory.path("history/periods-2030-01-01.json"), "{");
  expect(read(directory).map(({ kind, endedBy }) => [kind, endedBy])).toEqual([["down", undefined]]);
  expect(read(directory, NOW + HOUR)).toMatchObject([{ toMs: NOW, endedBy: "unknown" }]);
});

test("an outage lasts until now only while a daemon watches", () => {
  const directory = scratchDirectory();
  const nowMs = Date.now();
  save(directory, look(nowMs - 9000, "down"));
  const stop = keepDaemonSign(directory);
  expect(read(directory, nowMs)).toMatchObject([{ toMs: nowMs }]);
  stop();
  expect(read(directory, nowMs)).toMatchObject([{ toMs: nowMs - 9000 }]);
});

test("response times are gathered by ten minutes, across the hour", () => {
  const directory = scratchDirectory();
  save(
    directory,
    look(NOW - 2 * MINUTE, "up", { responseMs: 10 }),
    look(NOW - MINUTE, "up", { responseMs: 30 }),
  );
  save(directory, look(NOW, "up", { responseMs: 7 }));
  expect(new HistoryReader(directory).responses("web", NOW - DAY)).toEqual([
    [NOW - 10 * MINUTE, 2, 40, 30],
    [NOW, 1, 7, 7],
  ]);
});

test("the recorder writes twice a minute, a change within a second, and again after a failure", () => {
  vi.useFakeTimers({ now: NOW, toFake: ["setTimeout", "clearTimeout", "Date", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const directory = scratchDirectory();
  const warn = vi.fn();
  const { record } = new HistoryRecorder(directory, warn);
  const write = vi.spyOn(directory, "write");
  const looks = (count: number, state: Look["state"], everyMs = 5000) => {
    for (let made = 0; made < count; made++) {
      record([look(Date.now(), state)]);
      vi.advanceTimersByTime(everyMs);
    }
  };
  looks(25, "up");
  expect(write).toHaveBeenCalledTimes(5);
  looks(1, "down", 1000);
  expect(read(directory, Date.now()).at(-1)?.kind).toBe("down");

  write.mockImplementationOnce(() => {
    throw new Error("no room");
  });
  looks(8, "up");
  expect(warn.mock.calls).toEqual([["Cannot save the outage history: no room"]]);
  expect(uptimeOf(read(directory, Date.now()), 0, Date.now())).toMatchObject({ outages: 1, downMs: 1000 });
});

test.each([
  [1, "100%"],
  [0.9999999, "99.999%"],
  [0.9987, "99.87%"],
  [0.29, "29.00%"],
  [undefined, "unknown"],
])("an availability of %s reads %s", (share, text) => expect(availabilityText(share)).toBe(text));
