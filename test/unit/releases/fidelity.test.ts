import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { actionsFor } from "../../../src/incident/plan.ts";
import { chooseDataMounts } from "../../../src/releases/anonymous-volumes.ts";
import { declaredFor } from "../../../src/releases/compose-file.ts";
import { fidelityProblem, judgeHooks, withUnprepared } from "../../../src/releases/fidelity.ts";
import { replay } from "../../../src/releases/replay.ts";
import { standInNotes } from "../../../src/releases/stand-in-notes.ts";
import { containerOf, serviceOf } from "../../support/facts.ts";
import { recipeOf, releaseOf } from "./replies.ts";

/** The labels of the service `web`, started from the first `given` of these files. */
function labelsFor(texts: string[], given = 1) {
  const folder = mkdtempSync(join(tmpdir(), "heal-compose-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [index, text] of texts.entries()) writeFileSync(join(folder, `${index}.yml`), text);
  return {
    "com.docker.compose.service": "web",
    "com.docker.compose.config-hash": "1",
    "com.docker.compose.project.config_files": Array.from({ length: given }, (_, index) =>
      join(folder, `${index}.yml`),
    ).join(),
  };
}
const withHook = (command: string) => `services:\n  web:\n    post_start:\n      - command: ${command}\n`;

test.each([
  ["none", ["services: {web: {image: a}}"], 1, []],
  ["a list", [withHook("[chown, 1000, $$HOME]")], 1, [["chown", "1000", "$HOME"]]],
  ["a line with quotes", [withHook(`sh -c 'a; b' "c \\"d" e\\ f`)], 1, [["sh", "-c", "a; b", 'c "d', "e f"]]],
  ["a file saved on Windows", [`\uFEFF${withHook("a").replaceAll("\n", "\r\n")}`], 1, [["a"]]],
  ["an anchor", ["x-a: &a {post_start: [{command: a}]}\nservices: {web: {<<: *a}}"], 1, [["a"]]],
  ["two files", [withHook("a"), withHook("b")], 2, [["a"], ["b"]]],
  ["extends", ["services: {web: {extends: {file: 1.yml, service: web}}}", withHook("a")], 1, [["a"]]],
  ["include", ["include: [1.yml]", withHook("a")], 1, [["a"]]],
  ["a variable", [withHook("chown $OWNER /data")], 1, undefined],
  ["an override", [withHook("a"), "services: {web: {post_start: !override []}}"], 2, undefined],
])("hooks in a Compose file: %s", (_, texts, given, commands) => {
  const declared = declaredFor(labelsFor(texts, given));
  expect(declared).toBeDefined();
  expect(declared.postStart?.map(({ argv }) => argv)).toEqual(commands);
});

test.each([[[]], [["{"]], [["services: {db: {}}"]], [["services: {web: {extends: web}}"]]])(
  "nothing is known from %j",
  (texts) => expect(declaredFor(labelsFor(texts))).toBeUndefined(),
);

const withConfig = (how: string) => `services: {web: {configs: [a]}}\nconfigs: {a: {${how}: a}}`;

test.each([
  ["an inline config", withConfig("content"), {}, 0],
  ["a hook", withHook("a"), {}, 0],
  ["a mounted config", withConfig("file"), {}, 1],
  ["an inline config, after a start that failed", withConfig("content"), { startError: "no share" }, 1],
  ["an inline config, after a crash", withConfig("content"), { status: "exited" }, 1],
])("starts of a container that Compose created with %s", async (_, text, rest, starts) => {
  const labels = { ...labelsFor([text]), "com.docker.compose.config-hash": "1" };
  const targets = [containerOf({ status: "created", labels, ...rest })];
  const failing = await withUnprepared({ kind: "failing", fault: "down", reason: "", targets });
  expect(actionsFor("start", { service: serviceOf(), failing })).toHaveLength(starts);
});

const hook = { argv: ["chown", "web"], env: [] };
const declared = (changedAtMs: number, postStart = [hook]) => ({
  postStart,
  changedAtMs,
  copiesFiles: false,
});

test.each([
  ["the file is older than the container", declared(1), [], [hook], undefined],
  ["the file is newer, and the engine saw the same hook", declared(9), ["chown web"], [hook], undefined],
  ["the file is newer, and has no hook", declared(9, []), [], [], undefined],
  ["the file is newer, and the engine has forgotten", declared(9), [], [], /has changed/],
  ["the file has lost a hook that the engine saw", declared(9, []), ["chown web"], [], /has changed/],
  ["there is no file, and the engine saw a hook", undefined, ["chown web"], [], /cannot read/],
  ["there is no file, and no sign of a hook", undefined, [], [], undefined],
])("hooks where %s", (_, found, ran, postStart, why) => {
  expect(judgeHooks({ createdAtMs: 5 }, found, ran)).toEqual({
    postStart,
    unfaithful: why && expect.stringMatching(why),
  });
});

test.each([
  ["a plain service", ["services: {web: {}}"], undefined],
  ["a secret from a file", ["services: {web: {secrets: [a]}}\nsecrets: {a: {file: a}}"], undefined],
  ["an inline config", ["services: {web: {configs: [{source: a}]}}\nconfigs: {a: {content: a}}"], /has some/],
  ["a hook", [withHook("a")], /has some/],
  ["no Compose file", [], undefined],
])("an earlier heal's release with %s", async (_, texts, why) => {
  const release = releaseOf({ ...recipeOf("web"), labels: labelsFor(texts) });
  expect(await fidelityProblem(release)).toEqual(why && expect.stringMatching(why));
});

test("an earlier heal's release from docker run serves", async () => {
  expect(await fidelityProblem(releaseOf({ ...recipeOf("web"), labels: {} }))).toBeUndefined();
});

const [OLD, NEW] = ["a", "b"].map((digit) => digit.repeat(64));
const volume = (source: string) => ({ type: "volume", source, target: "/data", writable: true, request: "" });

test.each([
  ["holds data", { present: NEW }, OLD, /in the volume b+/],
  ["is empty", { present: NEW, empty: true }, NEW, /^$/],
  ["is gone", { present: NEW, exists: false }, NEW, /has been removed/],
  ["was replaced by a named one", { present: "data" }, "data", /^$/],
  ["was lent by a container that has a new one", { present: NEW, lent: true }, NEW, /^$/],
])(
  "the known-good release's anonymous volume %s",
  async (_, { present, exists = true, empty = false, lent }, source, note) => {
    const inventory = { hasVolume: async () => exists, isEmptyVolume: async () => empty };
    const others = lent ? [containerOf({ writes: [`volume ${NEW}`] })] : [];
    const { mounts, notes } = await chooseDataMounts([volume(present)], [volume(OLD)], others, inventory);
    expect(mounts).toEqual([volume(source)]);
    expect(notes.join()).toMatch(note);
  },
);

test("shared processes and IPC are saved by name, and follow the present container", () => {
  const sharing = (id: string) =>
    recipeOf("web", ({ HostConfig }) =>
      Object.assign(HostConfig, { PidMode: `container:${id}`, IpcMode: `container:${id}` }),
    );
  const modes = (present?) =>
    replay(releaseOf(sharing("old")), { name: "web", present }, "swap", 0).hostConfig;
  expect(modes()).toMatchObject({ PidMode: "container:name-of-old", IpcMode: "container:name-of-old" });
  expect(modes(sharing("new"))).toMatchObject({
    PidMode: "container:name-of-new",
    IpcMode: "container:name-of-new",
  });
});

test("the message names the failed image, and warns of the data only without heal.schema", () => {
  const notes = (schema?: string) =>
    standInNotes(releaseOf(recipeOf("web"), { schema }), containerOf()).join(" ");
  expect(notes()).toMatch(/failed image is web:1 .*brings the bad release back.*today's data/);
  expect(notes("1")).not.toContain("today's data");
});
