import { describe, expect, test } from "vitest";
import { assess } from "../../../src/incident/assessment.ts";
import { mayFailItsProxy } from "../../../src/incident/dependencies.ts";
import { diagnose } from "../../../src/incident/diagnosis.ts";
import { changeSince } from "../../../src/incident/fresh-look.ts";
import { findMassFailure } from "../../../src/incident/mass-failure.ts";
import { upstreamFault, withNeighbours } from "../../../src/incident/neighbours.ts";
import { NO_PROGRESS } from "../../../src/incident/observation.ts";
import { planRepair } from "../../../src/incident/plan.ts";
import { brokenHop } from "../../../src/incident/proxies.ts";
import { rosterOf } from "../../../src/incident/roster.ts";
import { step } from "../../../src/incident/step.ts";
import { BLANK_RECORD, emptyState } from "../../../src/model/state.ts";
import { WATCH } from "../../../src/reconcile/profiles.ts";
import {
  containerOf,
  eventOf,
  NOW,
  policyOf,
  serviceOf,
  snapshotOf,
  subjectOf,
} from "../../support/facts.ts";

const MINUTE = 60_000;
const sent = { kind: "url", stage: "response", detail: "GET /", port: 80, sentAtMs: NOW, tookMs: 1 };
const answer = (status) => ({ ...sent, status, verdict: status === 200 ? "pass" : "fail" });
const own = (name, probe) => ({ ...probe, kind: "http", containerId: `id-${name}` });
const REFUSED = { ...sent, verdict: "fail", stage: "connect" };
const TIMED_OUT = { ...sent, verdict: "fail", timedOut: true };
const FAILING = { failingSinceMs: NOW - MINUTE, pathSinceMs: NOW - MINUTE };
const unhealthy = (probe = {}, rest = {}) => ({
  health: {
    status: "unhealthy",
    retries: 1,
    needsMs: 1,
    probes: [{ startedAtMs: NOW, passed: false, ...probe }],
    ...rest,
  },
});
const setting = { policy: policyOf(), state: emptyState(), ownIds: [] };

function look(name, { allow, links, container, events, probes = [], direct, memory = {}, incident } = {}) {
  const subject = { ...subjectOf(serviceOf({ name }, allow)), ...links };
  const assessment = assess({
    subject,
    snapshot: snapshotOf([containerOf({ name, ...container })], events),
    memory,
  });
  const found = diagnose({ subject, assessment, probes, direct, nowMs: NOW });
  return {
    subject,
    assessment,
    probes,
    direct,
    pages: [],
    ...found,
    record: { ...BLANK_RECORD, memory, incident },
  };
}

function tried(fault, ...actions) {
  const attempts = actions.map((action) => ({ action, atMs: NOW - MINUTE, outcome: "done" }));
  return { id: "i", state: "open", fault, reason: "", openedAtMs: NOW, attempts, countFrom: 0, affected: [] };
}

/** What `step` decides, in a few words. */
function decision(seen, { facts, behind = [], restartsWith = new Map(), progress } = {}) {
  const { record, subject } = seen;
  const mayRepair = (failing) =>
    planRepair({ ...setting, service: subject.service, record, failing, nowMs: NOW }).kind === "repair";
  const around = { behind, restartsWith, wentBack: [], affordable: true, mayRepair };
  const observation = {
    ...{ ...seen, ...setting, dependents: new Map(), progress: { ...NO_PROGRESS, ...progress } },
    diagnosis: withNeighbours(seen, record, around, NOW),
    facts: { crowd: null, rule: null, context: { failingDependents: [] }, ...facts },
  };
  const { intent, waitsFor, messages, state } = step(record, observation, WATCH, NOW);
  if (intent) return `${intent.name} ${intent.actions[0].container.name}`;
  return waitsFor ? `waits for ${waitsFor}` : (messages[0]?.event ?? state);
}

const api = (probes = [answer(502)], direct = answer(200), memory = FAILING) =>
  look("api", { links: { proxy: "nginx" }, probes, direct, memory });

describe("a proxy that does not reach its upstream", () => {
  const FROZEN = { probes: [own("nginx", TIMED_OUT)], memory: FAILING };

  test.each([
    ["and fails its own check is restarted", FROZEN, "restart nginx"],
    ["and its healthcheck is restarted", { container: unhealthy() }, "restart nginx"],
    ["and its own check calls a person where it may not be", { ...FROZEN, allow: ["start"] }, "escalated"],
    [
      "calls a person when no restart cures its own check",
      { ...FROZEN, incident: tried("upstream", "restart", "restart", "restart") },
      "escalated",
    ],
    [
      "and passes otherwise leaves the call to that service",
      { incident: tried("upstream", "restart") },
      "degraded",
    ],
  ])("%s", (_, proxy, expected) => {
    expect(decision(look("nginx", proxy), { behind: [api()] })).toBe(expected);
  });

  test("gets a fresh try for an address that has moved since its last one", () => {
    const proxy = look("nginx", { incident: tried("upstream", "restart") });
    const moved = api(undefined, undefined, { ...FAILING, movedAtMs: NOW - 5000 });
    expect(decision(proxy, { behind: [api(), moved] })).toBe("restart nginx");
    expect(decision(moved, { facts: { proxy } })).toBe("waits for nginx");
  });

  test("is repaired although its healthcheck cannot run", () => {
    const proxy = look("nginx", { container: unhealthy({ couldNotRun: true }) });
    const { assessment } = proxy;
    expect(assessment.diagnosis.kind).toBe("unknown");
    expect(changeSince(upstreamFault(api(), proxy), assessment.serving[0], assessment)).toBeUndefined();
  });

  test.each([
    ["is about to return", { passedAtMs: NOW - MINUTE }, "degraded", "waits for admin"],
    ["stays down", { passedAtMs: NOW - MINUTE, stays: true }, "degraded", "escalated"],
    ["was down already when it started", { passedAtMs: 1 }, "restart nginx", "waits for nginx"],
  ])("while another upstream %s", (_, admin, ofProxy, ofApi) => {
    const proxy = look("nginx", { links: { absent: [{ name: "admin", ...admin }] } });
    expect([decision(proxy, { behind: [api()] }), decision(api(), { facts: { proxy } })]).toEqual([
      ofProxy,
      ofApi,
    ]);
  });

  test("is not waited for beyond `page_after`", () => {
    const progress = { wait: { on: "proxy", sinceMs: NOW - 2 * MINUTE } };
    expect(decision(api(), { facts: { proxy: look("nginx") }, progress })).toBe("escalated");
  });
});

test.each([
  ["gives 502", [answer(502)], "waits for nginx"],
  ["hangs, while the service passes its own check", [TIMED_OUT, own("api", answer(200))], "waits for nginx"],
  ["hangs, and nothing speaks for the service", [TIMED_OUT], "restart api"],
  ["passes on an error of the service", [answer(500), own("api", answer(200))], "restart api"],
])("a proxy that rewrites the path and %s", (_, probes, expected) => {
  expect(decision(api(probes, answer(404)), { facts: { proxy: look("nginx") } })).toBe(expected);
});

test.each([
  ["hangs at its own address", TIMED_OUT, TIMED_OUT, true],
  ["gives the same error there", answer(404), answer(404), true],
  ["answers there", TIMED_OUT, answer(404), false],
  ["cannot be asked there", TIMED_OUT, { ...sent, verdict: "unknown" }, false],
])("whether a service that %s explains its proxy's failing check", (_, url, direct, expected) => {
  expect(mayFailItsProxy(api([url], direct))).toBe(expected);
});

test("a service that answers itself is not restarted for a port that another one has closed", () => {
  expect(decision(look("api", { probes: [REFUSED, own("api", answer(200))], memory: FAILING }))).toBe(
    "escalated",
  );
});

test("of two replicas behind a URL, the one that hangs is restarted first", () => {
  const labels = { app: "api" };
  const service = serviceOf({ name: "api", selector: { kind: "label", key: "app", value: "api" } });
  const subject = { ...subjectOf(service), proxy: "nginx" };
  const snapshot = snapshotOf(["a", "b"].map((name) => containerOf({ name, labels })));
  const assessment = assess({ subject, snapshot, memory: FAILING });
  const { diagnosis } = diagnose({
    subject,
    assessment,
    probes: [TIMED_OUT],
    direct: own("b", TIMED_OUT),
    nowMs: NOW,
  });
  expect(diagnosis.targets.map(({ name }) => name)).toEqual(["b", "a"]);
});

test("a proxy does not go first in a mass failure of what stands behind it", () => {
  const subjects = ["nginx", "a", "b", "c"].map((name) => [
    name,
    { ...subjectOf(serviceOf({ name })), proxy: name === "nginx" ? undefined : "nginx" },
  ]);
  const recordOf = () => ({ ...BLANK_RECORD, last: { state: "failing", fault: "http" } });
  expect(
    findMassFailure({ roster: new Map(subjects), listed: [], recordOf, mayRepair: () => true }),
  ).toMatchObject({ canary: "a", others: ["b", "c"] });
});

describe("the roster", () => {
  const member = (name, dependsOn = "", hostPorts = []) => ({
    ...containerOf({ name }),
    hostPorts,
    labels: {
      "com.docker.compose.project": "shop",
      "com.docker.compose.service": name,
      "com.docker.compose.config-hash": "1",
      "com.docker.compose.depends_on": dependsOn,
    },
  });
  function apiIn(listed, { behind, memory = {} } = {}) {
    const services = [serviceOf({ name: "api", behind, http: [{ url: "http://127.0.0.1/" }] })];
    if (behind) services.push(serviceOf({ name: behind }));
    const state = emptyState();
    state.services.set("api", { ...BLANK_RECORD, memory });
    const { needs, proxy, hops = [] } = rosterOf(policyOf({ services }), listed, state)[0];
    return { needs, route: [...hops.map(({ name }) => name), ...(proxy ? [proxy] : [])] };
  }
  const TWO = [member("api"), member("inner", "api"), member("edge", "inner", [80])];

  test.each([
    ["two proxies in a row", TWO, {}, ["inner", "edge"]],
    ["two, of which `behind` names the inner", TWO, { behind: "inner" }, ["inner", "edge"]],
    ["two, of which `behind` names the outer", TWO, { behind: "edge" }, ["inner", "edge"]],
    [
      "only what `behind` names, beside an unrelated publisher",
      [member("api"), member("inner"), member("edge", "", [80])],
      { behind: "inner" },
      ["inner"],
    ],
    [
      "no hop where the proxy depends on the service itself",
      [member("api"), member("ui", "api"), member("edge", "api,ui", [80])],
      {},
      ["edge"],
    ],
    [
      "a proxy outside the policy that is down",
      [member("api"), member("edge")],
      { memory: { proxy: "edge" } },
      ["edge"],
    ],
    [
      "no proxy where the port is the service's own too",
      [member("api", "", [80]), member("edge", "", [80])],
      {},
      [],
    ],
  ])("finds %s", (_, listed, options, route) => {
    expect(apiIn(listed, options).route).toEqual(route);
  });

  test.each([
    ["healthy", ["admin"]],
    ["failing", undefined],
  ])("names a proxy's upstream that is down only while it has something to lose: %s", (shop, expected) => {
    const services = ["shop", "admin"].map((name) => serviceOf({ name, behind: "edge" }));
    const state = emptyState();
    state.services.set("shop", { ...BLANK_RECORD, last: { state: shop } });
    const listed = [member("shop"), { ...member("admin"), status: "exited" }, member("edge")];
    const [edge] = rosterOf(
      policyOf({ services: [serviceOf({ name: "edge" }), ...services] }),
      listed,
      state,
    );
    expect(edge.absent?.map(({ name }) => name)).toEqual(expected);
  });

  test("keeps the dependencies that `up --no-deps` has taken off the label", () => {
    const { memory } = look("api", { container: member("api", "db:service_started:false") });
    expect(apiIn([member("api"), member("db")], { memory }).needs).toEqual(["db"]);
  });
});

test.each([
  ["serves", { answers: [answer(200)] }, undefined],
  ["gives 502", { answers: [answer(502)] }, "inner"],
  ["hangs", { answers: [TIMED_OUT] }, "inner"],
  ["is down", { running: [] }, "inner"],
  ["is something else, and knows no such path", { answers: [answer(404)] }, undefined],
  ["cannot be asked", {}, undefined],
  ["cannot be asked, and `behind` names it", { named: true }, "inner"],
])("which proxy is at fault where the inner one %s", (_, hop, expected) => {
  expect(brokenHop([{ name: "inner", running: [containerOf()], answers: [], ...hop }], NOW)).toBe(expected);
});

describe("a dependency", () => {
  const GRACED = { provenAtMs: NOW - 2 * MINUTE, passedAtMs: NOW - 2 * MINUTE, graceFromMs: NOW - 45_000 };
  const links = { needs: ["db"] };

  test.each([
    [
      "keeps failing after its page",
      {
        container: unhealthy(),
        memory: { failedAtMs: NOW - 1000 },
        incident: { ...tried("unhealthy"), told: "x", openedAtMs: NOW - 9 * MINUTE },
      },
    ],
    ["keeps restarting by design", { container: { startedAtMs: NOW - 5000 } }],
    [
      "has long been unhealthy outside the policy",
      { container: unhealthy({}, { failingSinceMs: NOW - 9 * MINUTE }), links: { watched: false } },
    ],
  ])("that %s does not put a repair off for ever", (_, db) => {
    const web = look("web", { links, probes: [answer(500)], memory: { ...FAILING, ...GRACED } });
    expect(decision(web, { facts: { dependencies: [look("db", db)] } })).toBe("restart web");
  });

  test.each([
    ["gets a fresh run", [20_000, 15_000, 8000], "starting"],
    ["calls a person if that crashes too", [20_000, 4000, 1000], "escalated"],
  ])("is back, and a worker that crashed without it %s", (_, agos, expected) => {
    const container = { status: "restarting", restartCount: 3 };
    const worker = look("web", {
      links,
      container,
      events: agos.map((ms) => eventOf("die", ms)),
      memory: { graceFromMs: NOW - 5000 },
    });
    expect(decision(worker, { facts: { dependencies: [look("db")] } })).toBe(expected);
  });

  test("that Docker calls unhealthy only after the wait has begun gets its turn", () => {
    const web = look("web", { links, probes: [answer(500)], memory: { ...FAILING, waitingFor: "db" } });
    const facts = { dependencies: [look("db", { container: unhealthy() })] };
    const seen = { ...web, ...setting, dependents: new Map(), progress: NO_PROGRESS, facts };
    expect(step(web.record, seen, WATCH, NOW).wakes).toEqual(["db"]);
  });

  test("with `restart: true` does not keep the all-clear from one that heal may not restart", () => {
    const web = look("web", {
      allow: ["start"],
      incident: { ...tried("http"), escalatedAtMs: NOW, told: "x" },
    });
    const restartsWith = new Map([["db", { ...BLANK_RECORD, memory: { restartedAtMs: NOW - 5000 } }]]);
    expect(decision(web, { restartsWith })).toBe("resolved");
  });
});
