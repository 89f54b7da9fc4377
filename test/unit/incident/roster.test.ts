import { expect, test } from "vitest";
import { rosterOf } from "../../../src/incident/roster.ts";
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
