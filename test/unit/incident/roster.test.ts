import { expect, test } from "vitest";
import { rosterOf } from "../../../src/incident/roster.ts";
import { editRecord, emptyState } from "../../../src/model/state.ts";
import { containerOf, policyOf, serviceOf } from "../../support/facts.ts";

const compose = (service: string, dependsOn = "", more = {}) =>
  containerOf({
    name: service,
    labels: {
      "com.docker.compose.project": "shop",
      "com.docker.compose.service": service,
      "com.docker.compose.config-hash": "1",
      "com.docker.compose.depends_on": dependsOn,
      ...more,
    },
  });

test("labels opt a container in, and grant start and restart alone", () => {
  const listed = [
    containerOf({ name: "a", labels: { heal: "true", "heal.allow": "emergency" } }),
    containerOf({ name: "b", labels: { autoheal: "true" } }),
    containerOf({ name: "c", labels: { autoheal: "False" } }),
    compose("d", "", { heal: "true", "com.docker.compose.oneoff": "True" }),
  ];
  const roster = rosterOf(policyOf({ labelled: true }), listed);
  const usual = [{ action: "start" }, { action: "restart" }];
  expect(roster.map(({ service }) => [service.name, service.allow])).toEqual([
    ["a", usual],
    ["b", usual],
  ]);
  expect(rosterOf(policyOf(), listed)).toEqual([]);
});

test("a dependency outside the policy is looked at, and may not be touched", () => {
  const listed = [
    compose("web", "db:service_healthy:false,migrate:service_completed_successfully:false"),
    compose("db"),
    compose("migrate"),
  ];
  expect(rosterOf(policyOf({ services: [serviceOf()] }), listed)).toMatchObject([
    { watched: true, needs: ["db", "migrate"] },
    { watched: false, completes: "no", service: { name: "db", allow: [] } },
    { watched: false, completes: "yes" },
  ]);
});

test("a cycle that labels close is broken", () => {
  const services = [serviceOf({ dependsOn: ["db"] }), serviceOf({ name: "db" })];
  const roster = rosterOf(policyOf({ services }), [
    compose("web"),
    compose("db", "web:service_started:false"),
  ]);
  expect(roster.map(({ needs }) => needs)).toEqual([["db"], []]);
});

const grants = (roster) =>
  roster.map(({ service }) => `${service.name}: ${service.allow.map(({ action }) => action)}`);
const labelled = (labels, policy = {}) =>
  rosterOf(policyOf({ labelled: true, ...policy }), [containerOf({ labels, listedHealth: "healthy" })]);

test.each(["true", "True", "yes", "YES", "1", "on", '"true"', "'yes'", " true\r"])(
  "heal=%j opts in",
  (value) => {
    for (const key of ["heal", "autoheal"])
      expect(grants(labelled({ [key]: value }))).toEqual(["web: start,restart"]);
  },
);

test.each(["false", "No", "0", "off", '"false"'])("heal=%j opts out, also of `all`", (value) => {
  for (const key of ["heal", "autoheal"])
    expect(labelled({ [key]: value }, { optInLabel: "all" })).toEqual([]);
});

test.each(["ture", "disabled", ""])("heal=%j is named, and grants nothing", (value) => {
  for (const optInLabel of [undefined, "all"]) {
    const [{ service }] = labelled({ heal: value }, { optInLabel });
    expect(service).toMatchObject({ allow: [], labelProblem: expect.stringContaining(`heal=${value} `) });
  }
});

test.each([
  [{ "heal.http": ":3000/health" }, [{ kind: "http", port: 3000, path: "/health" }]],
  [{ "heal.http": '"3000"' }, [{ kind: "http", port: 3000, path: "/" }]],
  [{ "heal.http": "http://localhost:80/a?ids=1,2" }, [{ port: 80, path: "/a?ids=1,2" }]],
  [{ "heal.http": ":80/a,:81/b" }, [{ path: "/a" }, { path: "/b" }]],
  [{ "heal.tcp": "80/tcp, 5432/Postgres" }, [{ port: 80 }, { port: 5432, speaks: "postgres" }]],
  [{ "heal.tcp": "" }, []],
])("the labels %j name checks", (labels, direct) => {
  expect(labelled({ heal: "true", ...labels })[0].service).toMatchObject({ direct, labelProblem: undefined });
});

test.each([
  ["heal.http", "http://other.example:80/"],
  ["heal.http", ":80@other.example/"],
  ["heal.http", "/health"],
  ["heal.tcp", "db:5432"],
  ["heal.tcp", "70000"],
  ["heal.tcp", "53/udp"],
])("the label %s=%s names none, and is named", (key, value) => {
  const [{ service }] = labelled({ heal: "true", [key]: value });
  expect(service).toMatchObject({ direct: [], labelProblem: expect.stringContaining(key) });
});

const project = (allow = ["start", "restart"]) => [serviceOf({ name: "shop" }, allow)];

test("a project covers each service that the policy does not name, but reruns no failed job", () => {
  const listed = [
    compose("api", "migrate:service_completed_successfully"),
    compose("db"),
    compose("migrate"),
    compose("debug", "", { heal: "no" }),
    compose("script", "", { "com.docker.compose.oneoff": "True" }),
    compose("blog", "", { "com.docker.compose.project": "other" }),
  ];
  const roster = rosterOf(
    policyOf({ services: [serviceOf({ name: "db" }, ["start"])], projects: project() }),
    listed,
  );
  expect(grants(roster)).toEqual(["db: start", "shop/api: start,restart", "shop/migrate: "]);
  expect(roster[1]).toMatchObject({ watched: true, needs: ["shop/migrate"], completes: "maybe" });
});

test("a project's service that is gone stays only where an emergency container may replace it", () => {
  const state = { services: new Map([["shop/api", { memory: {} }]]) };
  expect(rosterOf(policyOf({ projects: project() }), [], state)).toEqual([]);
  expect(grants(rosterOf(policyOf({ projects: project(["emergency"]) }), [], state))).toEqual([
    "shop/api: emergency",
  ]);
});

test("the links that `up --no-deps` drops from the label are remembered", () => {
  const policy = policyOf({
    services: [serviceOf({ selector: { kind: "compose", project: "shop", service: "web" } })],
  });
  const state = emptyState();
  editRecord(state, "web").memory = { dependsOn: "db:service_healthy:false" };
  const needs = (label) =>
    rosterOf(policy, [compose("web", label), compose("db"), compose("cache")], state)[0].needs;
  expect(needs("")).toEqual(["db"]);
  expect(needs("cache:service_started:false")).toEqual(["cache"]);
});
