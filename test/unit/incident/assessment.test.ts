import { expect, test } from "vitest";
import { assess } from "../../../src/incident/assessment.ts";
import { withDeploy } from "../../../src/incident/removal.ts";
import { rosterOf } from "../../../src/incident/roster.ts";
import { selects } from "../../../src/incident/selection.ts";
import {
  containerOf,
  eventOf,
  NOW,
  policyOf,
  serviceOf,
  snapshotOf,
  subjectOf,
} from "../../support/facts.ts";

const HOUR = 3_600_000;
const built = (service: string, project = "shop") => ({
  "com.docker.compose.project": project,
  "com.docker.compose.service": service,
});
const replica = (service: string, project = "shop") => ({
  ...built(service, project),
  "com.docker.compose.config-hash": "1",
  "com.docker.compose.container-number": "1",
});
const SHOP_WEB = { kind: "compose", project: "shop", service: "web" };
const exited = (rest = {}) => ({ status: "exited", finishedAtMs: NOW - 20_000, exitCode: 1, ...rest });

/** Looks a minute apart, the last one now. Each is its containers, its events, and more of its snapshot. */
function after(looks, service = {}, edit = (memory) => memory) {
  const subject = subjectOf(serviceOf({ deployGraceMs: 0, soakMs: 100_000, ...service }));
  let memory = {};
  let said = "";
  for (const [index, [containers, events = [], rest = {}]] of looks.entries()) {
    const atMs = NOW - (looks.length - 1 - index) * 60_000;
    const seen = assess({ subject, snapshot: snapshotOf(containers, events, { atMs, ...rest }), memory });
    const { kind, fault, hold, reason } = seen.diagnosis;
    memory = edit(seen.memory);
    said = `${fault ?? hold ?? kind}: ${reason}`;
  }
  return said;
}

const db = (rest = {}) => containerOf({ writes: ["/srv/db"], ...rest });
const other = (writes: string[], rest = {}) =>
  containerOf({ name: "other", writes, createdAtMs: NOW - 5000, ...rest });
const beside = other(["/srv/db"], { createdAtMs: NOW - HOUR });
const sick = { health: { status: "unhealthy", probes: [], retries: 1, needsMs: 0 } };

test.each([
  ["the same folder", [[[db()]], [[db(exited()), other(["/srv/db"])]]], /^ambiguous.*other now writes/],
  ["the folder above", [[[db()]], [[db(exited()), other(["/srv"])]]], /^ambiguous/],
  ["a folder below", [[[db()]], [[db(exited()), other(["/srv/db/base"])]]], /^ambiguous/],
  ["a folder with a longer name", [[[db()]], [[db(exited()), other(["/srv/db2"])]]], /^down/],
  ["a writer that has ended", [[[db()]], [[db(exited()), other(["/srv/db"], exited())]]], /^down/],
  ["a paused writer", [[[db()]], [[db(exited()), other(["/srv/db"], { status: "paused" })]]], /^ambiguous/],
  ["an old container that was started again", [[[db()]], [[db(exited()), beside]]], /^ambiguous/],
  ["a restart beside a new writer", [[[db()]], [[db(sick), beside]]], /^ambiguous/],
  ["a missing service", [[[db()]], [[beside]]], /^ambiguous/],
  [
    "a sharer, recreated since",
    [[[db(), beside]], [[db(exited()), other(["/srv/db"], { id: "new" })]]],
    /^down/,
  ],
  [
    "a newcomer before soak",
    [[[db()]], [[db(), beside]], [[db(), beside]], [[db(exited()), beside]]],
    /^ambiguous/,
  ],
  [
    "a newcomer after soak",
    [[[db()]], ...Array(3).fill([[db(), beside]]), [[db(exited()), beside]]],
    /^down/,
  ],
  ["an older writer at the first look", [[[db(exited()), beside]]], /^down/],
  ["a writer made since the crash, at the first look", [[[db(exited()), other(["/srv/db"])]]], /^ambiguous/],
  [
    "another service of its project",
    [[[db()]], [[db(exited({ labels: replica("web") })), { ...beside, labels: replica("worker") }]]],
    /^down/,
  ],
  [
    "a service that took its place in the project",
    [[[db()]], [[db(exited({ labels: replica("web") })), other(["/srv/db"], { labels: replica("new") })]]],
    /^ambiguous/,
  ],
  [
    "a renamed original with no mount",
    [[[containerOf()]], [[containerOf({ id: "id-web", name: "old" })]]],
    /renamed to old/,
  ],
])("data: %s", (_, looks, expected) => {
  expect(after(looks)).toMatch(expected);
});

test.each([
  ["an old restore job that was started again", HOUR, /^ambiguous.*other now writes/],
  ["a worker that was added a moment ago", 90_000, /^down/],
])("data: in its project, %s", (_, ageMs, expected) => {
  const own = { labels: replica("db") };
  const writer = other(["/srv/db"], { labels: replica("other"), createdAtMs: NOW - ageMs });
  const looks = [[[db(own), { ...writer, ...exited() }]], [[db(exited(own)), writer]]];
  expect(after(looks, {}, (memory) => ({ ...memory, passedAtMs: NOW - 60_000 }))).toMatch(expected);
});

const web = containerOf({ labels: replica("web") });
const cache = containerOf({ name: "cache", labels: replica("cache") });
const of = ({ name, labels }, ...events) =>
  events.map(([action, agoMs, signal]) => ({ ...eventOf(action, agoMs, signal, name), labels }));
const stopAndRemove = (container, agoMs = 9000) =>
  of(container, ["kill", agoMs, 15], ["die", agoMs - 1], ["stop", agoMs - 2], ["destroy", agoMs - 3]);
const forced = of(web, ["kill", 9000, 9], ["die", 8999], ["destroy", 8998]);
const foundStopped = [
  [{ ...web, ...exited({ finishedAtMs: NOW - 70_000 }) }, cache],
  of(web, ["stop", 70_000]),
];
const next = { ...web, id: "next" };

test.each([
  [
    "compose down",
    [[[web, cache]], [[], [...stopAndRemove(web), ...stopAndRemove(cache)]]],
    /^stopped.*project shop/,
  ],
  ["compose down, once the events are gone", [[[web]], [[], stopAndRemove(web, 70_000)], [[]]], /^stopped/],
  [
    "compose down, seen halfway",
    [[[web, cache]], [[cache], stopAndRemove(web, 70_000)], [[], stopAndRemove(cache)]],
    /^stopped/,
  ],
  [
    "compose down after a crash",
    [[[web, cache]], [[], [...of(web, ["destroy", 9000]), ...stopAndRemove(cache)]]],
    /^stopped/,
  ],
  ["a project that is gone, with no events", [[[web, cache]], [[]]], /^ambiguous/],
  ["a stop that heal had found", [foundStopped, [[cache]]], /^stopped/],
  ["a stop and removal between two looks", [[[web, cache]], [[cache], stopAndRemove(web)]], /^missing/],
  ["rm -f of a project's only container", [[[web]], [[], forced]], /^missing/],
  [
    "the same, once the events are gone",
    [[[web]], [[], forced.map((each) => ({ ...each, atMs: each.atMs - 60_000 }))], [[]]],
    /^missing/,
  ],
  ["rm -f of what came after a stop", [foundStopped, [[next, cache]], [[cache]]], /^missing/],
  [
    "the same between two looks",
    [
      foundStopped,
      [[cache], [...of(web, ["start", 10_000]), ...forced].map((each) => ({ ...each, containerId: "next" }))],
    ],
    /^missing/,
  ],
])("removal: %s", (_, looks, expected) => {
  expect(after(looks, { selector: SHOP_WEB })).toMatch(expected);
});

test("a removal inside heal deploy is a deploy that did not finish, and a later one is not", () => {
  const looks = [[[web]], [[], stopAndRemove(web)]];
  const deployed = (untilMs: number) =>
    after(looks, { selector: SHOP_WEB }, (memory) => withDeploy(memory, NOW - 30_000, untilMs));
  expect(deployed(NOW - 5000)).toMatch(/^missing/);
  expect(deployed(NOW - 10_000)).toMatch(/^stopped/);
});

test.each([
  ["a replica", replica("web"), true],
  ["podman-compose's replica", { ...built("web"), "io.podman.compose.config-hash": "1" }, true],
  ["a run of an image that Compose built", built("web"), false],
  ["a hook", { ...built("web"), "com.docker.compose.hook": "pre_start" }, false],
  ["compose run", { ...replica("web"), "com.docker.compose.oneoff": "True" }, false],
])("replicas: %s", (_, labels, counts) => {
  expect(selects(SHOP_WEB, { name: "x", labels })).toBe(counts);
  expect(
    selects({ kind: "label", key: "com.docker.compose.service", value: "web" }, { name: "x", labels }),
  ).toBe(counts);
});

test("a release that a hook holds back is not started, also once the hook's container is gone", () => {
  const created = { ...web, status: "created", startedAtMs: undefined };
  const hook = (rest) =>
    containerOf({
      name: "hook",
      labels: { ...built("web"), "com.docker.compose.hook": "pre_start" },
      ...rest,
    });
  const failed = hook({ status: "exited", listedExitCode: 1 });
  expect(after([[[created, hook({})]]], { selector: SHOP_WEB })).toMatch(/^deploy/);
  expect(after([[[created, failed]], [[created]]], { selector: SHOP_WEB })).toMatch(
    /^missing: Compose held it back/,
  );
});

test.each([
  ["has failed", { listedExitCode: 1 }, 60_000, /^missing: Compose held it back: the job migrate/],
  ["failed in an earlier deploy, and is about to run again", { listedExitCode: 1 }, 1000, /^(deploy|down)/],
  ["has passed", { listedExitCode: 0 }, 600_000, /^down/],
])("a created release whose job %s", (_, ending, ageMs, expected) => {
  const labels = {
    ...web.labels,
    "com.docker.compose.depends_on": "migrate:service_completed_successfully:false",
  };
  const created = { ...web, labels, status: "created", startedAtMs: undefined, createdAtMs: NOW - ageMs };
  const job = containerOf({ name: "migrate", labels: replica("migrate"), status: "exited", ...ending });
  expect(after([[[created, job]]], { selector: SHOP_WEB })).toMatch(expected);

  // The same where the job is awaited by what it depends on.
  const api = { ...created, id: "id-api", name: "api", labels: { ...labels, ...replica("api") } };
  const behind = {
    ...created,
    labels: { ...labels, "com.docker.compose.depends_on": "api:service_started:false" },
  };
  expect(after([[[behind, api, job]]], { selector: SHOP_WEB })).toMatch(expected);
});

test.each([
  ["an earlier release is history", { imageName: "web:0", imageId: "sha256:0" }, /^healthy/],
  ["a replica of the same release is down", {}, /^down/],
  ["another program is down", { imageName: "worker:1", imageId: "sha256:0" }, /^down/],
])("under one label, %s", (_, image, expected) => {
  const labels = { role: "web" };
  const older = containerOf({ name: "old", labels, createdAtMs: 1, ...exited(image) });
  expect(
    after([[[older, containerOf({ labels })]]], { selector: { kind: "label", key: "role", value: "web" } }),
  ).toMatch(expected);
});

const task = (id: string, rest = {}) =>
  containerOf({
    name: `web.1.${id}`,
    labels: { heal: "true", "com.docker.swarm.task.id": id, "com.docker.swarm.service.name": "web" },
    ...rest,
  });

test("Swarm's tasks are one service", () => {
  const roster = rosterOf(policyOf({ labelled: true }), [task("a", exited()), task("b"), task("c")]);
  expect(roster.map(({ service }) => service.name)).toEqual(["web"]);
});

test.each([
  ["after an update", [task("a", exited({ listedExitCode: 143 })), task("b")], /^healthy/],
  ["scaled to 0", [], /^stopped: Swarm runs no task/],
  ["whose last task failed", [task("a", exited({ listedExitCode: 1 }))], /^ambiguous.*code 1/],
])("a Swarm service %s", (_, tasks, expected) => {
  expect(after([[[task("a")]], [tasks]])).toMatch(expected);
});

const stops = [eventOf("kill", 20_100, 15), eventOf("die", 20_000), eventOf("stop", 19_999)];
const unlessStopped = containerOf(
  exited({ exitCode: 143, restartPolicy: { name: "unless-stopped", maxRetries: 0 } }),
);

test.each([
  ["stops from before the engine was up are its own", stops, 19_000, /^down.*engine crashed/],
  ["stops from after that are an operator's", stops, 21_000, /^stopped/],
  ["without events, an end just before the engine's start goes to a person", [], 19_000, /^ambiguous/],
  ["without events, an end well before it is a stop", [], 1000, /^stopped/],
])("engine crash: %s", (_, events, startedAgoMs, expected) => {
  const looks = [[[containerOf()]], [[unlessStopped], events, { engineStartedAtMs: NOW - startedAgoMs }]];
  expect(after(looks)).toMatch(expected);
});

test.each([
  [true, 1, /^stopped/],
  [false, 1, /^down/],
  [false, 137, /^ambiguous/],
  ["unknown", 1, /^ambiguous/],
  ["unknown", 0, /^ambiguous/],
  ["unknown", 139, /^down/],
])("Podman: stopped by a user is %s, and the exit code %i", (stoppedByUser, exitCode, expected) => {
  expect(after([[[containerOf(exited({ stoppedByUser, exitCode }))], [eventOf("die", 20_000)]]])).toMatch(
    expected,
  );
});

test.each([
  ["since the boot", false, { exitCode: 0 }, HOUR, /^down: exited by itself/],
  ["before the boot, which may have hidden a stop", false, {}, 10_000, /^ambiguous/],
  ["before the boot, just after heal saw it run", true, {}, 10_000, /^down: it was running/],
  ["in a power cut", false, { finishedAtMs: undefined, exitCode: 0 }, 10_000, /^down: it was running/],
])("Podman: an end that no user is blamed for, %s", (_, wasSeen, rest, bootedAgoMs, expected) => {
  const down = [
    [containerOf(exited({ stoppedByUser: false, ...rest }))],
    [],
    { engineStartedAtMs: NOW - bootedAgoMs },
  ];
  expect(after(wasSeen ? [[[containerOf()]], down] : [down])).toMatch(expected);
});

test("Podman: a stop that is under way holds", () => {
  expect(after([[[containerOf({ ...sick, stopping: true })]]])).toMatch(/^stopping/);
});
