import { expect, test } from "vitest";
import { exitCodeOf, rollbackLines } from "../../../src/cli/service/rollback.ts";
import { targetText } from "../../../src/cli/status-text.ts";
import { releaseBeside, releaseNamed } from "../../../src/releases/going-back.ts";
import { overviewOf } from "../../../src/releases/overview.ts";

const release = (id, recordedAtMs, more = {}) => ({
  ...{ id, recordedAtMs, imageId: `sha256:${id}image`, origin: { name: `shop:${id}` } },
  ...more,
});
const [V3, V2, V1] = [release("cccc3", 3000), release("bbbb2", 2000), release("bbbb1", 1000)];

function overview({ stored = [V3, V2, V1], runs = "cccc3", bad = [], schema, standIn, gone }) {
  const store = {
    releases: () => stored.map((each) => ({ release: each, intact: true })),
    firstSight: () => ({ containerId: "c", releaseId: runs }),
    swap: () => standIn && { release: "shop:old", releaseId: runs },
  };
  const record = {
    memory: { sightings: { c: { standIn } }, lastRan: { schema } },
    releases: { bad: bad.map((id) => ({ id, atMs: 4000, reason: "it gave 500" })) },
  };
  return overviewOf("web", record, store, undefined, gone);
}

test.for([
  ["is the newest other release", {}, "shop:bbbb2 "],
  ["is the newest while a new release soaks", { runs: "dddd4" }, "shop:cccc3 "],
  ["is never a rejected one", { bad: ["bbbb2"] }, "shop:bbbb1 "],
  ["is never one whose image is gone", { gone: [V2.imageId] }, "shop:bbbb1 "],
  [
    "is none where only the running one is known",
    { stored: [V3] },
    "none earlier; a failed deploy goes back to shop:cccc3",
  ],
  ["is none across a migration", { runs: "dddd4", schema: "2" }, "none with today's heal.schema"],
  ["is what stands in already", { runs: "bbbb2", standIn: true }, "shop:old, which stands in now"],
] as const)("the rollback target %s", ([, facts, begins]) => {
  expect(targetText(overview(facts)).slice(0, begins.length)).toBe(begins);
});

test("--to takes an id, its start or an image, and refuses what is ambiguous or unknown", () => {
  const named = (to) => releaseNamed(to, "web", overview({}).releases).id;
  expect(["bbbb1", "cccc", "shop:bbbb2", "bbbb1image", V2.imageId].map(named)).toEqual([
    "bbbb1",
    "cccc3",
    "bbbb2",
    "bbbb1",
    "bbbb2",
  ]);
  expect(() => named("bbbb")).toThrow(/fits 2 releases.*heal releases web/s);
  expect(() => named("c")).toThrow(/has no release "c"/);
});

test.for([
  ["to what ran before the deploy", V2, [release("w3", 2990), release("w2", 2010)], "w2"],
  ["nowhere if the deploy left it alone", V2, [release("w2", 2010), release("w1", 990)], "w2"],
  [
    "two deploys back with its leader",
    V1,
    [release("w3", 2990), release("w2", 1990), release("w1", 1010)],
    "w1",
  ],
  [
    "to the image that they share",
    V1,
    [release("w3", 2990), release("w2", 1990, { imageId: V1.imageId })],
    "w2",
  ],
  ["to nothing that is newer", V1, [release("w3", 2990)], undefined],
] as const)("a companion goes %s", ([, target, own, expected]) => {
  const leader = { releases: [V3, V2, V1], target, running: { id: V3.id, createdAtMs: 2900 } };
  expect(releaseBeside(leader, [...own])?.id).toBe(expected);
});

test.for([
  [["done"], 0],
  [["done", "refused"], 0],
  [["done", "undone"], 1],
  [["refused"], 1],
  [["undone"], 1],
  [["unfinished"], 3],
] as const)("a rollback exits by its outcomes, %j, and names any split", ([outcomes, code]) => {
  const results = outcomes.map((outcome, index) => ({
    name: index ? "worker" : "api",
    outcome,
    actions: [],
  }));
  expect(exitCodeOf(results)).toBe(code);
  expect(rollbackLines(results).join().includes("Split: worker goes with api")).toBe(outcomes.length > 1);
});
