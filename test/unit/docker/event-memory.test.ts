import { expect, test } from "vitest";
import { EventMemory } from "../../../src/docker/event-memory.ts";
import { eventOf, NOW } from "../../support/facts.ts";

const [kill, die, stop] = [eventOf("kill", 9000, 15), eventOf("die", 5500), eventOf("stop", 100)];

function afterOneRead(): EventMemory {
  const memory = new EventMemory();
  memory.join({ events: [kill, die], completeSinceMs: NOW - 60_000 }, undefined, NOW - 5000);
  return memory;
}

test("a read that overlaps the last is joined to it, with nothing twice", () => {
  const memory = afterOneRead();
  expect(memory.join({ events: [die, stop], completeSinceMs: 0 }, memory.resumeAtMs(), NOW)).toEqual({
    events: [kill, die, stop],
    completeSinceMs: NOW - 60_000,
  });
});

test("a log that ran over in between is not passed off as complete", () => {
  const memory = afterOneRead();
  const read = { events: [stop], completeSinceMs: NOW - 1000 };
  expect(memory.join(read, memory.resumeAtMs(), NOW)).toEqual(read);
});

test("a stop seen live outlasts the log, but not the stream", async () => {
  const memory = new EventMemory();
  const live = memory.witness(
    (async function* () {
      yield kill;
    })(),
  );
  const forgotten = () => memory.join({ events: [], completeSinceMs: NOW }, undefined, NOW).events;
  await live.next();
  expect(forgotten()).toEqual([kill]);
  await live.next();
  expect(forgotten()).toEqual([]);
});
