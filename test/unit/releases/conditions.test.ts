import { expect, test } from "vitest";
import { type Assessment, assess } from "../../../src/incident/assessment.ts";
import type { Container } from "../../../src/model/container.ts";
import type { ServiceHistory } from "../../../src/model/diagnosis.ts";
import { soaked } from "../../../src/releases/soak.ts";
import { type ReleaseFacts, releaseVerified } from "../../../src/releases/swap-conditions.ts";
import { containerOf, eventOf, NOW, serviceOf, snapshotOf, subjectOf } from "../../support/facts.ts";
import { IMAGE, recipeOf, releaseOf } from "./replies.ts";

const recipe = { ...recipeOf("web"), name: "web" };
const service = serviceOf({ soakMs: 600_000 }, ["emergency"]);

const among = (containers: Container[], events = [eventOf("start", 3_600_000)]): Assessment =>
  assess({ subject: subjectOf(service), snapshot: snapshotOf(containers, events), memory: {} });

const SOUND: ReleaseFacts = {
  stored: { release: releaseOf(recipe), intact: true },
  recipes: [recipe],
  present: [recipe],
  assessment: among([containerOf({ ports: recipe.ports })]),
  image: IMAGE,
  enginePlatform: "linux/amd64",
  absent: [],
  locations: ["volume data"],
};

test("a release verifies, also once untagging has dropped its digests", () => {
  expect(releaseVerified(SOUND).holds).toBe(true);
  expect(releaseVerified({ ...SOUND, image: { ...IMAGE, digests: [] } }).holds).toBe(true);
});

test.for<[string, Partial<ReleaseFacts>]>([
  ["has been altered", { stored: { ...SOUND.stored, intact: false } }],
  ["its image is gone", { image: undefined }],
  ["its origin has changed", { image: { ...IMAGE, digests: ["bb@sha256:other"] } }],
  ["on linux/arm64", { enginePlatform: "linux/arm64" }],
  ["last ran is 2", { assessment: among([containerOf({ labels: { "heal.schema": "2" } })]) }],
  ["the volume data no longer exists", { absent: ["the volume data"] }],
  [
    "18081 is taken by other",
    { assessment: among([containerOf(), containerOf({ name: "other", ports: recipe.ports })]) },
  ],
  ["runs with --rm", { present: [{ ...recipe, autoRemove: true }] }],
  ["vpn, whose network it shares, does not run", { recipes: [{ ...recipe, networkMode: "container:vpn" }] }],
  ["share a port", { recipes: [recipe, { ...recipe, name: "web-2" }] }],
])("a release is refused: %s", ([reason, facts]) => {
  expect(releaseVerified({ ...SOUND, ...facts })).toMatchObject({
    holds: false,
    reason: expect.stringContaining(reason),
  });
});

test.for<[string, number, Assessment, ServiceHistory]>([
  ["an hour of sound running", 1, among([containerOf()]), {}],
  ["a start 90 s ago", 0, among([containerOf({ startedAtMs: NOW - 90_000 })]), {}],
  ["a recent failed check", 0, among([containerOf()]), { failedAtMs: NOW - 90_000 }],
  [
    "a spell of `unhealthy` between passes",
    0,
    among([containerOf()], [eventOf("health_status: unhealthy", 90_000)]),
    {},
  ],
  ["a stand-in", 0, among([containerOf({ labels: { "heal.role": "emergency" } })]), {}],
])("%s gives %i soaked containers", ([, count, assessment, memory]) => {
  expect(soaked(service, assessment, memory)).toHaveLength(count);
});

test("another writer refuses a swap, unless it shared the data with that release", () => {
  const assessment = among([containerOf(), containerOf({ name: "worker", writes: ["volume data"] })]);
  const verdict = (sharers: string[]) =>
    releaseVerified({
      ...SOUND,
      assessment,
      stored: { release: releaseOf(recipe, { sharers }), intact: true },
    });
  expect(verdict([])).toMatchObject({
    holds: false,
    reason: expect.stringContaining("worker now writes its data"),
  });
  expect(verdict(["worker"]).holds).toBe(true);
});

test("without a heal.schema label, the verdict says that the schema is unchecked", () => {
  expect(releaseVerified(SOUND).reason).toMatch(/ports check out; it has no heal.schema label.*unchecked/);
});
