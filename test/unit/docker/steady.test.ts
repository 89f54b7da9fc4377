import { EventEmitter, on } from "node:events";
import { expect, test } from "vitest";
import { toSummary } from "../../../src/docker/container.ts";
import { SteadyContainers } from "../../../src/docker/steady.ts";
import { containerOf, eventOf } from "../../support/facts.ts";

const listedAs = (Status: string, name = "web", State = "running") =>
  toSummary({ Id: "id-web", Names: [`/${name}`], State, Status, Created: 0 }, 0);
const STEADY = listedAs("Up 3 hours");
const health = (status: string) => ({ health: { status, probes: [] } });

/** With a live stream. `tell` resolves once its event has passed through. */
function following() {
  const steady = new SteadyContainers();
  const engine = new EventEmitter();
  const heard = on(engine, "event");
  const stream = steady.witness(
    (async function* () {
      for await (const [event] of heard) yield event;
    })(),
  );
  let next = stream.next();
  const tell = async (event) => {
    engine.emit("event", event);
    await next;
    next = stream.next();
  };
  const cut = async () => {
    engine.emit("error", new Error("cut"));
    await expect(next).rejects.toThrow("cut");
  };
  return { steady, tell, cut };
}

test.each([
  ["up for minutes", {}, listedAs("Up 2 minutes"), true],
  ["up for about an hour", {}, listedAs("Up About an hour"), true],
  ["healthy for weeks", health("healthy"), listedAs("Up 3 weeks (healthy)"), true],
  ["restarted behind a dead stream", {}, listedAs("Up 20 seconds"), false],
  ["restarted a minute ago", {}, listedAs("Up About a minute"), false],
  ["paused", {}, listedAs("Up 3 hours (Paused)", "web", "paused"), false],
  ["exited", {}, listedAs("Exited (1) 3 hours ago", "web", "exited"), false],
  ["renamed", {}, listedAs("Up 3 hours", "shop"), false],
  ["turned unhealthy", health("healthy"), listedAs("Up 3 hours (unhealthy)"), false],
  ["still unhealthy", health("unhealthy"), listedAs("Up 3 hours (unhealthy)"), false],
  ["down when it was inspected", { status: "exited" }, STEADY, false],
])("the inspection of a container that is %s", async (_, inspected, listed, holds) => {
  const { steady } = following();
  const container = await steady.keep("id-web", async () => containerOf(inspected));
  expect(steady.reusable(listed)).toBe(holds ? container : undefined);
});

test("its own event ends it, and another container's does not", async () => {
  const { steady, tell } = following();
  await steady.keep("id-web", async () => containerOf());
  await tell(eventOf("die", 0, undefined, "db"));
  expect(steady.reusable(STEADY)).toBeDefined();
  await tell(eventOf("kill", 0, 15));
  expect(steady.reusable(STEADY)).toBeUndefined();
});

test("so does an event that comes while it is being made", async () => {
  const { steady, tell } = following();
  await steady.keep("id-web", () => tell(eventOf("kill", 0, 15)).then(() => containerOf()));
  expect(steady.reusable(STEADY)).toBeUndefined();
});

test("none holds once the stream is cut, old or new", async () => {
  const { steady, cut } = following();
  await steady.keep("id-web", async () => containerOf());
  await cut();
  expect(steady.reusable(STEADY)).toBeUndefined();
  await steady.keep("id-web", async () => containerOf());
  expect(steady.reusable(STEADY)).toBeUndefined();
});
