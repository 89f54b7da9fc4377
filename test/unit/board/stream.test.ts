import { expect, test, vi } from "vitest";
import { editRecord } from "../../../src/model/state.ts";
import { AuditLog } from "../../../src/store/audit.ts";
import type { StateDirectory } from "../../../src/store/directory.ts";
import { scratchDirectory, until } from "../store/support/harness.ts";
import { changeAt } from "./night.ts";
import { hear, open } from "./open.ts";

const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

function append(directory: StateDirectory, count: number, text = "news"): void {
  new AuditLog(directory).append(
    range(1, count).map(() => ({ kind: "notice", text })),
    Date.now(),
  );
}

test.each([
  ["with no id, only what is new", "/events", {}, 4],
  ["after the id in the URL", "/events?after=1", {}, 2],
  ["after Last-Event-ID, which overrules the URL", "/events?after=1", { "last-event-id": "2" }, 3],
  ["from the start, if the id is of an earlier log", "/events?after=900", {}, 1],
])("a stream goes on %s", async (_, path, headers, first) => {
  const directory = scratchDirectory();
  append(directory, 3);
  const board = await open(directory);
  const stream = hear(await board.ask(path, { headers: { ...board.headers, ...headers } }));
  append(directory, 2);
  await until(() => stream.ids().includes(5));
  expect(stream.ids()).toEqual(range(first, 5));
});

test("a change of the state without an entry is announced", async () => {
  const directory = scratchDirectory();
  const { ask, view } = await open(directory);
  const stream = hear(await ask("/events"));
  const nudges = () => stream.text().split("event: view").length;
  await until(() => nudges() > 2);
  const before = nudges();
  changeAt(directory, Date.now(), ({ state }) => {
    editRecord(state, "web").last = { state: "starting", reason: "", atMs: Date.now() };
  });
  await until(() => nudges() > before);
  expect((await view()).counts).toEqual([{ state: "starting", count: 1 }]);
  expect(stream.ids()).toEqual([]);
});

test("clients are bounded, and one that leaves makes room", async () => {
  const { ask } = await open(scratchDirectory(), { limits: { clients: 1, stallMs: 60_000 } });
  const first = await ask("/events");
  expect((await ask("/events")).statusCode).toBe(503);
  first.destroy();
  await vi.waitUntil(async () => (await ask("/events")).statusCode === 200, { timeout: 20_000 });
});

test("a client that reads nothing is dropped, not buffered for, and resumes without a loss", async () => {
  const directory = scratchDirectory();
  append(directory, 600, ".".repeat(32_000));
  const board = await open(directory, { limits: { clients: 1, stallMs: 200 } });
  const slow = await board.ask("/events?after=0");
  const hasRoom = async () => (await board.get("/events", { method: "HEAD" })).status === 200;
  await vi.waitUntil(hasRoom, { timeout: 20_000 });
  const before = hear(slow);
  await until(() => slow.destroyed);
  expect(before.ids().length).toBeLessThan(600);

  const headers = { ...board.headers, "last-event-id": String(before.ids().at(-1) ?? 0) };
  const after = hear(await (await open(directory)).ask("/events", { headers }));
  await until(() => after.ids().includes(600));
  expect([...before.ids(), ...after.ids()]).toEqual(range(1, 600));
});
