import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { rebuildState } from "../../../src/incident/rebuild.ts";
import { endedJobs, runningJobs } from "../../../src/jobs/registry.ts";
import { verifyAudit } from "../../../src/store/audit-verify.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { unseal } from "../../../src/store/sealed.ts";
import { formatState, parseState } from "../../../src/store/state-file.ts";
import { FileStateStore } from "../../../src/store/state-store.ts";
import { checkoutPath } from "../../support/sandbox.ts";
import { machine } from "../model/machine.ts";
import { isStandIn } from "../world.ts";
import { HOUR, MINUTE, Scenario } from "./scenario.ts";

// heal 0.1.0 wrote these files, on the model engine whose containers are kept beside them. Never make them anew.
const FOLDER = checkoutPath("test/fixtures/stored-v1-hosts");
const HOSTS = readdirSync(FOLDER).map((file) => file.replace(".json", ""));
const stored = (name: string) => JSON.parse(readFileSync(join(FOLDER, `${name}.json`), "utf8"));

/** The host as the older heal left it. */
async function upgraded(name: string, { losesState = false } = {}) {
  const { setting, elapsedMs, boxes, tags, programs, events, hasLostEvents, files } = stored(name);
  const host = new Scenario(setting);
  const { engine, clock, disk } = host.world;
  await clock.advance(elapsedMs);
  Object.assign(engine, { boxes, tags: new Map(tags), programs: new Map(programs), made: 100 });
  for (const event of events) engine.log.add(event);
  if (hasLostEvents) engine.forgetEvents();
  for (const [file, text] of Object.entries(files)) if (!file.startsWith("audit")) disk.files.set(file, text);
  if (losesState) disk.files.set("state.json", formatState(rebuilt(files, clock)));
  return host;
}

function rebuilt(files: Record<string, string>, clock) {
  const root = mkdtempSync(join(tmpdir(), "heal-format-1-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [file, text] of Object.entries(files).filter(([file]) => file.startsWith("audit"))) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  const directory = new StateDirectory(root);
  expect(verifyAudit(directory)).toMatchObject({ ok: true });
  return new FileStateStore(directory, clock, rebuildState).read();
}

test.each(HOSTS)("every field of the state is kept: %s", (name) => {
  const text = stored(name).files["state.json"];
  const { services, troubles, ...rest } = JSON.parse(text).state;
  const state = parseState(formatState(parseState(text, "state.json")), "state.json");
  // An hourly budget is no longer final, and each unexpected error has a kind of its own.
  if (name === "budget-spent") delete new Map(services).get("web").incident.gaveUp;
  const { bug, ...others } = troubles;

  expect(text).toMatch(/^{"v":1,/);
  expect(state).toMatchObject({ ...rest, troubles: { ...others, ...(bug && { "bug:earlier": bug }) } });
  expect([...state.services]).toMatchObject(services);
});

test.each([
  ["stand-in", "fallback"],
  ["swap-begun", "acting"],
  ["restart-unverified", "verifying"],
  ["escalated", "escalated"],
  ["budget-spent", "waiting"],
])("the incident of %s is in the state %s", async (name, state) => {
  expect((await upgraded(name)).incident().state).toBe(state);
});

test("a reader of format 1 stops at a state that this heal has written", async () => {
  const host = await upgraded("escalated");
  await host.pass();
  const text = host.world.disk.files.get("state.json");
  expect(() => unseal("state", text, "state.json", 1)).toThrow("has format version 2");
});

describe.each([
  ["its state", {}],
  ["its audit log alone", { losesState: true }],
])("the first passes after an older heal, from %s", (_, options) => {
  test("repeat no page and no repair, and keep an operator's stop that the engine has forgotten", async () => {
    const host = await upgraded("escalated", options);
    const { id } = host.incident();
    await host.pass();
    expect([host.repairs(), host.repairs("db"), host.events()]).toEqual([[], [], []]);
    expect(host.state.services.get("db").last).toMatchObject({ state: "held" });

    await host.recover();
    await host.pass();
    expect(host.messages()).toMatchObject([{ event: "resolved", incident: id }]);
  });

  test("wait for a spent budget, and repair once it has refilled", async () => {
    const host = await upgraded("budget-spent", options);
    await host.pass();
    expect([host.repairs(), host.events()]).toEqual([[], []]);
    await host.wait(HOUR);
    await host.pass();
    expect([host.repairs(), host.events()]).toEqual([["restart"], ["resolved"]]);
  });

  test("keep a stand-in and a pause, and clear up after the next deploy", async () => {
    const host = await upgraded("stand-in", options);
    const { id } = host.incident();
    await host.pass();
    expect([host.repairs(), host.repairs("db"), host.image()]).toEqual([[], [], "web-v1"]);
    // The one from the outbox, or else the one that takes its place.
    expect(host.messages()).toMatchObject([{ event: "escalated", incident: id }]);

    await host.wait(10 * MINUTE);
    await host.composeUp("good", { imageId: "web-v9" });
    await host.pass();
    expect(host.events()).toEqual(["escalated", "resolved"]);
    expect(host.world.boxesOf("web").map(({ name }) => name)).toEqual(["web"]);
    expect([host.world.openStore().releaseStore.swap("web"), host.serves("db")]).toEqual([undefined, true]);
  });

  test("undo a swap whose stand-in never ran, and make it again", async () => {
    const host = await upgraded("swap-begun", options);
    await host.pass();
    expect(host.intents().map(({ action }) => action)[0]).toBe("undo-swap");
    expect(host.world.boxesOf("web").map(isStandIn)).toEqual([true]);
    expect(host.serves()).toBe(true);
    expect(host.messages().filter(({ event }) => event === "escalated")).toMatchObject([
      { text: expect.stringContaining("serves from the known-good") },
    ]);
  });

  test("finish a swap whose stand-in passes", async () => {
    const host = await upgraded("swap-unverified", options);
    await host.pass();
    expect(host.intents().map(({ action }) => action)).toEqual(["commit-swap", "remove-original"]);
    expect(host.world.boxesOf("web").map(isStandIn)).toEqual([true]);
    expect(host.world.front("web").restartPolicy.name).toBe("always");
    expect([host.serves(), host.events()]).toEqual([true, ["escalated"]]);
  });

  test("close the troubles and findings of the slow pass under their ids, once each is over", async () => {
    const host = await upgraded("slow-pass", options);
    const { directory } = host.world.openStore();
    const { troubles, services, rules } = host.state;
    const ids = [...Object.values(troubles), services.get("web").findings.memory].map(({ id }) => id);
    const [job] = runningJobs(directory).jobs;
    expect([ids.length, rules]).toEqual([4, { "web-restart": { failures: 1 } }]);

    machine.lastPid = 100;
    machine.living.add(job.wrapper.pid);
    machine.diskIsFilling = true;
    host.world.policy.hostAllow = [];
    await host.run({ do: "smart" });
    expect([host.repairs(), host.world.received.filter(({ event }) => event !== "notice")]).toEqual([[], []]);

    machine.living.delete(job.wrapper.pid);
    machine.diskIsFilling = false;
    host.world.front("web").leak = undefined;
    await host.wait(MINUTE);
    await host.run({ do: "smart" });
    await host.pass();
    const said = host.world.received.filter(({ event }) => event !== "notice");
    expect(said.map(({ event, incident }) => `${event} ${incident}`).sort()).toEqual(
      ids.map((id) => `resolved ${id}`).sort(),
    );
    expect(endedJobs(directory)).toMatchObject([{ id: job.id, outcome: "lost" }]);
  });
});

test("a restart that an older heal left halfway is finished, and not taken for an operator's stop", async () => {
  const host = await upgraded("restart-begun");
  await host.pass();
  expect([host.repairs(), host.serves(), host.events()]).toEqual([["start"], true, ["healed"]]);
});

test("a restart that it did not live to verify gets its credit", async () => {
  const host = await upgraded("restart-unverified");
  await host.pass();
  expect(host.messages()).toMatchObject([{ text: expect.stringContaining("web was healed in") }]);
});
