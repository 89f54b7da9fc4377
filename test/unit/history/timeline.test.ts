import fc from "fast-check";
import { expect, test } from "vitest";
import type { Crash, Look } from "../../../src/model/history.ts";
import { advance, newTimeline, type Watch } from "../../../src/store/history/timeline.ts";

/** A look at a time in seconds. */
type Step = [at: number, state: Look["state"], more?: Partial<Look>];

function periodsOf(steps: Step[], watch?: Watch) {
  const timeline = newTimeline((steps[0]?.[0] ?? 0) * 1000);
  const ended = steps.flatMap(([at, state, more]) =>
    advance(timeline, { service: "web", atMs: at * 1000, state, reason: "500", ...more }, watch),
  );
  return [...ended, ...(timeline.open ? [timeline.open] : [])];
}

const told = (steps: Step[], watch?: Watch) =>
  periodsOf(steps, watch)
    .map(
      ({ kind, fromMs, toMs, endedBy }) =>
        `${kind} ${fromMs / 1000}-${toMs / 1000}${endedBy ? ` ${endedBy}` : ""}`,
    )
    .join(", ");
const since = (at: number) => ({ failingSinceMs: at * 1000 });
const cure = (by: string, at: number) => ({ cure: { by, atMs: at * 1000 } });
const crash = (at: number, back?: number): Crash => ({
  atMs: at * 1000,
  backAtMs: back && back * 1000,
  cause: "OOM",
  endedBy: "docker",
});
const crashed = (...crashes: Crash[]) => ({ crashes });
const hold = { hold: "paused" };

// biome-ignore format: one story a line
test.each<[string, Step[], string]>([
  ["an outage starts at the first failed check", [[0, "up"], [30, "up"], [40, "down", since(12)], [43, "up", cure("restart", 41)]], "up 0-12, down 12-43 restart, up 43-43"],
  ["an outage lasts while the service starts", [[0, "down"], [5, "starting"], [9, "up"]], "down 0-9 itself, up 9-9"],
  ["where nothing checks it, the start is its end", [[0, "down"], [5, "starting"], [15, "up", { servingSinceMs: 4000 }]], "down 0-4 itself, up 4-15"],
  ["unless it was found down after that", [[0, "down"], [5, "down"], [15, "up", { servingSinceMs: 4000 }]], "down 0-15 itself, up 15-15"],
  ["a start from before the outage did not end it", [[0, "up"], [5, "down"], [9, "up", cure("docker", 1)]], "up 0-5, down 5-9 itself, up 9-9"],
  ["nor did one that was long before its end", [[0, "down"], [80, "down"], [160, "down"], [170, "up", cure("operator", 9)]], "down 0-170 itself, up 170-170"],
  ["a failure from before the first look is not backdated", [[100, "down", since(0)], [105, "down"]], "down 100-105"],
  ["time between distant looks is unknown", [[0, "up"], [90, "up"], [900, "up"], [910, "up"]], "up 0-90, up 900-910"],
  ["an outage ends where the watch did", [[0, "down"], [9, "down"], [900, "down", since(0)]], "down 0-9 unknown, down 900-900"],
  ["an exit during a break dates its outage", [[0, "up"], [9, "up"], [900, "down", since(500)]], "up 0-9, down 500-900"],
  ["a timer's pace is learnt, and a missed hour is not", [[0, "up"], [300, "up"], [600, "up"], [900, "up"], [4500, "up"]], "up 300-900, up 4500-4500"],
  ["a check that cannot be made is unknown", [[0, "up"], [5, "up"], [10, "unknown"], [15, "up"]], "up 0-5, up 15-15"],
  ["down under a hold is planned", [[0, "up", hold], [5, "down", hold], [9, "starting"], [12, "up"]], "up 0-5, planned 5-12, up 12-12"],
  ["so is a start that follows no crash", [[0, "starting"], [3, "up"], [5, "starting"], [9, "up"]], "up 3-5, planned 5-9, up 9-9"],
  ["the end of a hold does not turn it into an outage", [[0, "down", hold], [9, "down", since(0)]], "planned 0-9, down 9-9"],
  ["a pause does not end an outage, and a stop does", [[0, "down"], [5, "down", hold], [9, "stopped"]], "down 0-9 stop, planned 9-9"],
  ["Docker's own restart counts once", [[0, "up"], [9, "up", crashed(crash(3, 4))], [15, "up", crashed(crash(3, 4))]], "up 0-3, down 3-4 docker, up 4-15"],
  ["two of them between looks are two", [[0, "up"], [9, "up", crashed(crash(1, 2), crash(5, 6))]], "up 0-1, down 1-2 docker, up 2-5, down 5-6 docker, up 6-9"],
  ["one that is seen under way is one", [[0, "up"], [4, "starting", crashed(crash(3))], [9, "up", { ...crashed(crash(3, 5)), ...cure("docker", 5) }]], "up 0-3, down 3-9 docker, up 9-9"],
  ["one before the first look is not heal's to tell", [[9, "up", crashed(crash(3, 4))]], "up 9-9"],
  ["one under a hold is no outage", [[0, "up"], [9, "up", { ...hold, ...crashed(crash(3, 4)) }], [15, "up", crashed(crash(3, 4))]], "up 0-15"],
  ["a clock that is set back begins anew", [[500, "up"], [510, "up"], [100, "down"], [105, "down"]], "down 100-105"],
])("%s", (_, steps, periods) => expect(told(steps)).toBe(periods));

test.each([
  [20, "up 0-70"],
  [60, "up 0-5, up 70-70"],
])("a daemon that starts at %i s finds: %s", (at, periods) => {
  const timeline = newTimeline(0);
  const look = (atMs: number, sinceMs: number) =>
    advance(timeline, { service: "web", atMs, state: "up", reason: "" }, { everyMs: 30_000, sinceMs });
  const all = [...look(0, 0), ...look(5000, 0), ...look(70_000, at * 1000), timeline.open];
  expect(
    all.map((each) => `${each?.kind} ${(each?.fromMs ?? 0) / 1000}-${(each?.toMs ?? 0) / 1000}`).join(", "),
  ).toBe(periods);
});

test("the crash that explains a failed check joins its cause", () => {
  const again: Step = [6, "down", crashed(crash(5))];
  expect(periodsOf([[0, "down"], again, again])).toMatchObject([{ cause: "500; then OOM" }]);
});

test("whatever the looks say, periods keep their order, never overlap, and stay within the watch", () => {
  const step = fc.record({
    gap: fc.nat(200),
    state: fc.constantFrom<Look["state"]>("up", "down", "starting", "stopped", "unknown"),
    failing: fc.nat(300),
    held: fc.boolean(),
    crashes: fc.array(fc.tuple(fc.nat(300), fc.option(fc.nat(9), { nil: undefined })), { maxLength: 3 }),
  });
  fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 30 }), (given) => {
      let at = 1000;
      const steps = given.map(({ gap, state, failing, held, crashes }): Step => {
        at += gap;
        const all = crashes.map(([ago, lasts]) =>
          crash(at - ago, lasts === undefined ? undefined : at - ago + lasts),
        );
        return [
          at,
          state,
          { ...since(at - failing), ...(held && hold), crashes: all.sort((a, b) => a.atMs - b.atMs) },
        ];
      });
      const times = periodsOf(steps).flatMap(({ fromMs, toMs }) => [fromMs, toMs]);
      const bounded = [(steps[0]?.[0] ?? 0) * 1000, ...times, at * 1000];
      expect(bounded).toEqual(bounded.toSorted((a, b) => a - b));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
