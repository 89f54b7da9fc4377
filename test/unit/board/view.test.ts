import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { deployView } from "../../../src/board/deploys.ts";
import { embeddedPolicy } from "../../../src/config/embedded.ts";
import { resumeRepairs } from "../../../src/incident/life-cycle.ts";
import type { Message } from "../../../src/model/message.ts";
import type { LoopReport } from "../../../src/model/report.ts";
import { editRecord, recordOf } from "../../../src/model/state.ts";
import { MINUTE } from "../../../src/model/time.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { saveLooks } from "../../../src/store/history/save.ts";
import { readDeployPicture, readLastDeploys, saveLastDeploy } from "../../../src/store/last-deploy.ts";
import { stampOf } from "../../../src/store/parsed-files.ts";
import { seal } from "../../../src/store/sealed.ts";
import { scratchDirectory, until } from "../store/support/harness.ts";
import { changeAt, writeNight } from "./night.ts";
import { hear, open } from "./open.ts";

test("it works before the state directory exists, and does not make it", async () => {
  const directory = new StateDirectory(scratchDirectory().path("later"));
  const { view } = await open(directory);
  expect(await view()).toMatchObject({
    headline: { title: "heal has not run here yet" },
    warnings: [{ text: expect.stringContaining("cannot load the policy") }],
  });
  expect(existsSync(directory.root)).toBe(false);
});

test("a bad night is told worst first, and reading it changes no file", async () => {
  const directory = scratchDirectory();
  writeNight(directory, { screenshot: Buffer.from("png") });
  const files = () =>
    readdirSync(directory.root, { recursive: true }).map(
      (name) => `${name} ${stampOf(directory.path(String(name)))}`,
    );
  const { view, get } = await open(directory, { policy: () => embeddedPolicy({}) });
  const before = files();
  const { headline, services, incidents, holds, rules, jobs } = await view();

  expect(headline.title).toBe("api and web need a person");
  expect(services.shown.map(({ state }) => state)).toEqual([
    "failing",
    "emergency",
    "degraded",
    "held",
    "healed",
    "healthy",
  ]);
  expect(services.shown[0]?.budget).toEqual({ left: 2, perHour: 4 });
  expect(services.shown[2]?.memory?.repairs).toMatchObject([{ action: "restart" }]);
  expect(incidents.shown[0]).toMatchObject({
    tried: "restart 2 times",
    waiting: expect.stringContaining("2 tries"),
  });
  expect(incidents.shown[0]?.steps.map(({ kind }) => kind).join()).toBe(
    "opened,intent,outcome,intent,outcome,escalated",
  );
  expect(holds.shown).toMatchObject([
    { kind: "emergency", untilMs: expect.any(Number) },
    { kind: "pause", reason: "reindexing" },
  ]);
  expect([rules.total, jobs.total]).toEqual([1, 1]);
  const [deploy] = (await view("?service=web")).deploys.shown;
  expect((await get(`/pictures/${deploy?.pages[0]?.pictures[0]?.file}`)).body).toBe("png");
  expect((await view("?filter=held")).services.shown).toMatchObject([{ name: "search" }]);
  expect((await view("?filter=W&limit=1")).services).toMatchObject({ total: 2, shown: [{ name: "web" }] });
  expect(files()).toEqual(before);
});

test("a quiet loop outranks everything else", async () => {
  const directory = scratchDirectory();
  writeNight(directory, {});
  changeAt(directory, Date.now(), ({ state, nowMs }) => {
    state.loops.watch = { finishedAtMs: [22, 21, 20].map((ago) => nowMs - ago * MINUTE), failedSinceGood: 0 };
  });
  expect((await (await open(directory)).view()).headline).toMatchObject({
    tone: "bad",
    title: "heal has gone quiet",
  });
});

test.each([
  [undefined, "heal is paused on this host"],
  ["web", "Nothing needs a person"],
])("an incident under a pause of %s is not called a repair", async (service, title) => {
  const directory = scratchDirectory();
  changeAt(directory, Date.now(), (change) => {
    const { state, nowMs } = change;
    editRecord(state, "web").incident = {
      ...{ id: "web-1", state: "open", fault: "http", reason: "500", openedAtMs: nowMs },
      ...{ attempts: [], countFrom: 0, affected: [] },
    };
    editRecord(state, "web").last = { state: "failing", reason: "500", atMs: nowMs };
    state.pauses.push({ service, untilMs: nowMs + 10 * MINUTE });
  });
  const { view } = await open(directory, { policy: () => embeddedPolicy({}) });
  expect(await view()).toMatchObject({
    headline: { title },
    incidents: { shown: [{ held: true }] },
  });
});

test("no secret, outbox text, channel key or audit data is sent", async () => {
  const directory = scratchDirectory();
  changeAt(directory, Date.now(), ({ state, nowMs, audit }) => {
    state.outbox.push({ message: { text: "hush-outbox" } as Message, settled: ["hush-key"] });
    state.channels["hush-key"] = { name: "webhook" };
    state.pauses.push({ untilMs: nowMs + MINUTE, reason: "rotating hush-value" });
    editRecord(state, "web").last = { state: "healthy", reason: "fine", atMs: nowMs, policyFile: "/hush" };
    audit({ kind: "notice", text: "saw hush-value and password=hush-shape", data: { more: "hush-data" } });
  });
  const policy = { ...embeddedPolicy({}), secrets: [{ value: "hush-value", mask: "[secret]" }] };
  const { get, ask } = await open(directory, { policy: () => policy });
  const stream = hear(await ask("/events?after=0"));
  await until(() => stream.ids().length > 0);
  const sent = stream.text() + (await get("/view")).body + (await get("/metrics")).body;
  expect(sent).toContain("rotating [secret]");
  expect(sent).not.toContain("hush");
});

test("a state that cannot be read is an error with its cure, never an empty page", async () => {
  const directory = scratchDirectory();
  directory.write("state.json", '{"v":99}');
  expect(await (await open(directory)).get("/view")).toMatchObject({
    status: 500,
    body: expect.stringContaining("Upgrade heal"),
  });
});

test("a deploy replaces the verdicts of its own services only, within bounds", () => {
  const directory = scratchDirectory();
  const deployOf = (screenshots: Buffer[]): LoopReport => ({
    ...{ loop: "post-deploy", dryRun: false, stop: "goal-met" },
    services: screenshots.map((screenshot, index) => ({
      ...{ name: `s${index}`, state: "healthy", reason: "", actions: [] },
      iterations: [
        {
          atMs: 0,
          actions: [],
          verdict: "pass",
          reason: "",
          pages: [{ url: "", verdict: "pass", detail: "", errors: [], screenshot }],
        },
      ],
    })),
  });
  saveLastDeploy(
    directory,
    deployOf(Array.from({ length: 20 }, (_, index) => Buffer.alloc(5 * 2 ** 20, index))),
    1,
  );
  expect(readLastDeploys(directory)).toHaveLength(20);
  expect(directory.list("last-deploy")).toHaveLength(3);

  saveLastDeploy(directory, deployOf([Buffer.from("new")]), 2);
  const [first, second] = readLastDeploys(directory);
  expect([first, second]).toMatchObject([
    { name: "s0", atMs: 2 },
    { name: "s1", atMs: 1 },
  ]);
  const files = [first, second].map((each) => each?.pages[0]?.pictures[0]?.file ?? "");
  expect(directory.list("last-deploy").sort()).toEqual([...files, "deploy.json"].sort());
  expect(readDeployPicture(directory, files[0] ?? "")?.toString()).toBe("new");
});

test("the deploy file of version 0.1.0 gives each of its services its time", () => {
  const directory = scratchDirectory();
  const services = [{ name: "web", state: "healthy", reason: "", pages: [] }];
  directory.write(
    "last-deploy/deploy.json",
    seal("deploy", { atMs: 7, stop: "goal-met", services, more: 0 }),
  );
  expect(readLastDeploys(directory)).toEqual([{ ...services[0], atMs: 7 }]);
});

test.each([
  ["healthy", "healthy", 5, undefined],
  ["healthy", "healthy", 11, "another container has taken its place since"],
  ["healthy", "failing", 5, "it has failed since"],
  ["emergency", "emergency", 5, undefined],
  ["failing", "healthy", 5, "it has recovered since"],
  ["healthy", undefined, 5, "it is no longer watched"],
] as const)(
  "a verdict of %s at 10, now %s in a container from %i, is outdated: %s",
  (then, now, createdAtMs, why) => {
    const deploy = { name: "web", atMs: 10, state: then, reason: "", pages: [] };
    const ran = [{ image: "", imageId: "", createdAtMs, seenAtMs: createdAtMs }];
    expect(deployView(deploy, now, ran).outdated).toBe(why);
  },
);

test("a stand-in that fails no longer serves meanwhile, and a paused service that is down says so", async () => {
  const directory = scratchDirectory();
  writeNight(directory, {});
  const atMs = Date.now() + 1;
  const looks = ["web", "search"].map((service) => ({
    service,
    atMs,
    state: "down" as const,
    reason: "refused",
  }));
  saveLooks(directory, looks, atMs);
  const { view } = await open(directory, { policy: () => embeddedPolicy({}) });
  expect(await view("?service=web")).toMatchObject({
    services: { shown: [{ state: "failing", reason: "refused" }] },
    incidents: { shown: [{ reason: "refused", waiting: expect.stringContaining("nothing serves") }] },
  });
  expect((await view("?service=search")).services.shown).toMatchObject([
    { state: "held", isDown: true, reason: expect.stringMatching(/reindexing \(refused\)$/) },
  ]);
});

test("after a new release, the board offers neither the last one's tries nor its advice", async () => {
  const directory = scratchDirectory();
  writeNight(directory, {});
  changeAt(directory, Date.now(), ({ state }) =>
    editRecord(state, "web", resumeRepairs(recordOf(state, "web"))),
  );
  const [incident] = (await (await open(directory)).view("?service=web")).incidents.shown;
  expect(incident).toMatchObject({ tried: "Nothing", next: "heal explain web" });
});

test.each([
  [MINUTE, { by: "root", note: "on it" }],
  [-1, undefined],
])("an acknowledgement that ends in %i ms shows as %o", async (leftMs, shown) => {
  const directory = scratchDirectory();
  writeNight(directory, {});
  const untilMs = Date.now() + leftMs;
  changeAt(directory, Date.now(), ({ state }) => {
    Object.assign(editRecord(state, "api").incident ?? {}, { ack: { by: "root", note: "on it", untilMs } });
  });
  const [incident] = (await (await open(directory)).view("?service=api")).incidents.shown;
  expect(incident?.ack).toEqual(shown && { ...shown, untilMs });
});
