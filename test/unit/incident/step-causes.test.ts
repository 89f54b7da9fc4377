import { describe, expect, test } from "vitest";
import { assess } from "../../../src/incident/assessment.ts";
import { isSoundLink } from "../../../src/incident/dependencies.ts";
import { diagnose } from "../../../src/incident/diagnosis.ts";
import { withNeighbours } from "../../../src/incident/neighbours.ts";
import { NO_PROGRESS } from "../../../src/incident/observation.ts";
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
const REFUSED = { ...sent, verdict: "fail", stage: "connect" };
const TIMED_OUT = { ...sent, verdict: "fail", timedOut: true };
const UNREACHED = { ...sent, verdict: "unknown", stage: "connect" };
const FAILING = { failingSinceMs: NOW - MINUTE, pathSinceMs: NOW - MINUTE };
const CRASHED = { container: { status: "exited", exitCode: 1, finishedAtMs: NOW - 5000 } };
const stoppedAgo = (name, agoMs) => ({
  container: { status: "exited", finishedAtMs: NOW - agoMs },
  events: [eventOf("stop", agoMs, undefined, name)],
});

/** One look at a service, with what a neighbour has besides. */
function look(
  name,
  { allow, links, container, events, probes = [], direct, memory = {}, incident, hold, newRelease } = {},
) {
  const subject = { ...subjectOf(serviceOf({ name }, allow)), ...links };
  const assessment = assess({
    subject,
    snapshot: snapshotOf([containerOf({ name, ...container })], events),
    memory,
  });
  const found = diagnose({ subject, assessment, probes, direct, newRelease, nowMs: NOW });
  const record = { ...BLANK_RECORD, memory, incident };
  return { subject, assessment, probes, pages: [], ...found, record, hold, busy: false };
}

function incidentOf(rest) {
  return {
    id: "i",
    state: "open",
    fault: "http",
    openedAtMs: NOW,
    attempts: [],
    countFrom: 0,
    affected: [],
    ...rest,
  };
}

/** What `step` decides, in a few words. */
function decision(seen, facts) {
  const observation = {
    ...{ ...seen, dependents: new Map(), policy: policyOf(), state: emptyState(), ownIds: [] },
    progress: NO_PROGRESS,
    facts: { crowd: null, rule: null, context: { failingDependents: [] }, ...facts },
  };
  const { ask, intent, waitsFor, messages, state } = step(seen.record, observation, WATCH, NOW);
  if (ask) return `asks for ${ask}`;
  if (intent) return `${intent.name} ${intent.actions[0].container.name}`;
  return waitsFor ? `waits for ${waitsFor}` : (messages[0]?.event ?? state);
}

describe("a service behind a proxy", () => {
  const api = (url, direct, memory = FAILING) =>
    look("api", { links: { proxy: "nginx" }, probes: [url], direct, memory });
  const TRIED = {
    incident: incidentOf({
      fault: "upstream",
      attempts: [{ action: "restart", atMs: NOW, outcome: "done" }],
    }),
  };

  test.each([
    ["answers directly, and not through it", answer(502), answer(200), {}, "waits for nginx"],
    ["answers directly, and its URL times out", TIMED_OUT, answer(200), {}, "waits for nginx"],
    ["is behind a proxy that has crashed", REFUSED, answer(200), CRASHED, "waits for nginx"],
    [
      "cannot be asked, behind a proxy that hangs",
      { ...TIMED_OUT, proxyHangs: true },
      UNREACHED,
      {},
      "waits for nginx",
    ],
    ["cannot be asked, behind a proxy that lives", TIMED_OUT, UNREACHED, {}, "restart api"],
    ["fails at its own address too", answer(502), REFUSED, {}, "restart api"],
    ["gives its own errors", answer(500), answer(500), {}, "restart api"],
    ["is not cured by the proxy's ladder", answer(502), answer(200), TRIED, "restart api"],
    ["is behind a proxy that heal may not repair", answer(502), answer(200), { allow: [] }, "escalated"],
    ["is behind a proxy that is paused", answer(502), answer(200), { hold: "paused" }, "escalated"],
    ["is behind a proxy that was stopped", REFUSED, answer(200), stoppedAgo("nginx", 5000), "escalated"],
  ])("that %s", (_, url, direct, proxy, expected) => {
    expect(decision(api(url, direct), { proxy: look("nginx", proxy) })).toBe(expected);
  });

  describe("whose new release answers 404 at a new address", () => {
    const release = (url, memory) =>
      look("api", {
        links: { proxy: "nginx", needs: ["db"] },
        container: { startedAtMs: NOW - 11_000 },
        newRelease: { failedBefore: false, busy: false },
        probes: [url],
        direct: answer(404),
        memory: { movedAtMs: NOW - 11_000, failingSinceMs: NOW - 11_000, ...memory },
      });
    const wrongSinceMs = NOW - 10_000;

    test("is timed while the proxy is mended, and not blamed yet", () => {
      const seen = release(answer(502), { wrongSinceMs, pathSinceMs: wrongSinceMs });
      expect(seen.memory.wrongSinceMs).toBe(wrongSinceMs);
      expect(decision(seen, { proxy: look("nginx") })).toBe("waits for nginx");
    });

    test.each([
      ["nginx", "restart api"],
      ["db", "starting"],
    ])("and has waited for %s: %s", (waitingFor, expected) => {
      const seen = release(answer(404), { wrongSinceMs, waitingSinceMs: NOW - 8000, waitingFor });
      expect(decision(seen, { dependencies: [look("db")] })).toBe(expected);
    });
  });

  const around = { restartsWith: new Map(), wentBack: [], affordable: true, mayRepair: () => true };
  const proxyDecision = (behind) => {
    const seen = look("nginx");
    return decision({
      ...seen,
      diagnosis: withNeighbours(seen, seen.record, { ...around, behind: [behind] }, NOW),
    });
  };
  const afterLook = (memory) =>
    api(TIMED_OUT, answer(200), { failingSinceMs: NOW - 10_000, ...memory }).memory;
  const movedAgo = (ms) => ({ movedAtMs: NOW - ms, failingSinceMs: NOW - ms, pathSinceMs: NOW - ms });

  test.each([
    [
      "keeps an address that has moved is restarted within seconds",
      answer(502),
      answer(200),
      movedAgo(2000),
      "restart nginx",
    ],
    ["may still follow by itself is given a moment", answer(502), answer(200), movedAgo(500), "healthy"],
    ["has followed by itself is never touched", answer(200), undefined, movedAgo(2000), "healthy"],
    ["fails with no move gets `tolerate`", answer(502), answer(200), { pathSinceMs: NOW - 9000 }, "healthy"],
    [
      "has hung since the first miss is restarted after `tolerate`",
      TIMED_OUT,
      answer(200),
      afterLook({}),
      "restart nginx",
    ],
    [
      "fails after its service did gets its own `tolerate`",
      TIMED_OUT,
      answer(200),
      afterLook({ pathVia: "api" }),
      "healthy",
    ],
    ["stands before a service that fails itself is left alone", answer(502), REFUSED, FAILING, "healthy"],
  ])("a proxy that %s", (_, url, direct, memory, expected) => {
    expect(proxyDecision(api(url, direct, memory))).toBe(expected);
  });
});

describe("a service that fails", () => {
  const api = (memory) =>
    look("api", { links: { needs: ["db"] }, probes: [answer(500)], memory: { ...FAILING, ...memory } });

  test("has its dependencies looked at afresh before any repair", () => {
    expect(decision(api(), {})).toBe("asks for dependencies");
  });

  test.each([
    ["is well", {}, {}, "restart api"],
    ["has crashed", CRASHED, {}, "waits for db"],
    ["has only begun to fail its checks", { probes: [REFUSED] }, {}, "waits for db"],
    [
      "is loading its data",
      { probes: [{ ...sent, kind: "tcp", containerId: "id-db", verdict: "starting" }] },
      {},
      "waits for db",
    ],
    ["cannot be checked", { probes: [{ ...sent, verdict: "unknown" }] }, {}, "restart api"],
    ["has just come back", { container: { startedAtMs: NOW - 5000 } }, {}, "starting"],
    [
      "came back before its grace",
      { container: { startedAtMs: NOW - 50_000 } },
      { graceFromMs: NOW - 45_000 },
      "restart api",
    ],
    ["was stopped by an operator", stoppedAgo("db", MINUTE), {}, "escalated"],
    [
      "was stopped before it last passed",
      stoppedAgo("db", 5 * MINUTE),
      { provenAtMs: NOW - 2 * MINUTE },
      "restart api",
    ],
    ["has crashed outside the policy", { ...CRASHED, links: { watched: false } }, {}, "escalated"],
    ["has crashed and is paused", { ...CRASHED, hold: "paused" }, {}, "escalated"],
  ])("while its dependency %s", (_, db, memory, expected) => {
    expect(decision(api(memory), { dependencies: [look("db", db)] })).toBe(expected);
  });

  test.each([
    ["is not held up by what lies beyond a link that passes a check", { probes: [answer(200)] }, true],
    [
      "nor beyond one that passes its healthcheck",
      { container: { health: { status: "healthy", probes: [] } } },
      true,
    ],
    ["may be by what lies beyond one that merely runs", {}, false],
    ["or beyond one that fails a check", { probes: [answer(500)] }, false],
  ])("%s", (_, link, expected) => {
    expect(isSoundLink(look("pool", link))).toBe(expected);
  });
});

test.each([
  ["is restarted after its dependency", {}, NOW - 5000, "restart worker"],
  ["is not where the allowlist forbids it", { allow: ["start"] }, NOW - 5000, "healthy"],
  ["is not restarted twice", { container: { startedAtMs: NOW - 4000 } }, NOW - 5000, "healthy"],
  ["is not where heal has restarted nothing", {}, undefined, "healthy"],
])("a service with Compose's `restart: true` %s", (_, worker, restartedAtMs, expected) => {
  const seen = look("worker", worker);
  const restartsWith = new Map([["db", { ...BLANK_RECORD, memory: { restartedAtMs } }]]);
  const around = { behind: [], restartsWith, wentBack: [], affordable: true, mayRepair: () => true };
  expect(decision({ ...seen, diagnosis: withNeighbours(seen, seen.record, around, NOW) })).toBe(expected);
});
