import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { start, succeed } from "../../support/process.ts";
import { checkoutPath } from "../../support/sandbox.ts";
import { embeddingsServer } from "./embeddings-server.ts";
import { Host } from "./host.ts";

const built = mkdtempSync(join(tmpdir(), "heal-recall-cli-"));
beforeAll(async () => {
  await succeed([process.execPath, checkoutPath("scripts/build.mjs"), built]);
  writeFileSync(join(built, "package.json"), '{"type":"module"}');
}, 60_000);
afterAll(() => rmSync(built, { recursive: true }));

function recall(host: Host, ...args: string[]) {
  const env = { HEAL_POLICY: host.file, HEAL_STATE_DIR: host.directory.root, NO_COLOR: "1" };
  return start([process.execPath, join(built, "heal.js"), "recall", ...args], { env }).finished;
}

test("shows an incident with its cure, and that the search was by keyword", async () => {
  const host = new Host();
  const about = { service: "web", incident: "web-1" };
  host.audit([
    { kind: "opened", ...about, text: "ECONNREFUSED\x1b]0;title\x07\x1b[2J\u202e\x9b" },
    { kind: "reset", ...about, text: "reset", data: { note: "freed the port" } },
    { kind: "closed", ...about, text: "healed", data: { lesson: { curedBy: "restart" } } },
  ]);
  expect((await recall(host, "econnrefused")).stdout.split("\n")).toEqual([
    "incident  web (web-1)",
    "          ECONNREFUSED healed Cured by restart",
    "          Cured by restart.",
    "          A person noted: freed the port",
    "          2026-01-02T03:04Z, closed, audit entry 1",
    "",
    "Keyword-only search: the policy has no recall.embeddings.",
    "",
  ]);
});

test("searches side by side agree, and leave a sound index", async () => {
  const host = new Host();
  host.notes("disk slow", "tls");
  const path = host.runbook("a.md", "\n# Disk full\nprune");
  const search = async () => JSON.parse((await recall(host, "disk", "full", "-n", "1", "--json")).stdout);
  for (const found of await Promise.all([search(), search(), search()])) {
    const results = [{ kind: "runbook", title: "a.md > Disk full", text: "prune", source: `${path}:2` }];
    expect(found).toMatchObject({ mode: "keyword", warnings: [], results });
  }
  expect(await host.search("disk")).toMatchObject({ indexed: 0, unchanged: 3 });
});

test("with an endpoint it finds a note by meaning", async () => {
  const server = await embeddingsServer((text) => (/disk|storage/.test(text) ? [1, 0] : [0, 1]));
  onTestFinished(server.close);
  const host = new Host({ embeddings: { url: server.url, model: "m" } });
  host.notes("disk full", "tls expired");
  const found = JSON.parse((await recall(host, "storage", "--json")).stdout);
  expect(found).toMatchObject({ mode: "hybrid", results: [{ text: "disk full" }] });
});

test("with an invalid policy it searches the log and keeps nothing", async () => {
  const host = new Host({ misspelt: true });
  host.notes("disk full");
  const { code, stdout } = await recall(host, "disk");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/disk full.*the policy is invalid/s)]);
  expect(host.directory.list("recall")).toEqual([]);
});

test("what follows -- is text, also where it looks like an option", async () => {
  const host = new Host();
  host.notes("we ran it with --force-recreate", "disk full");
  const { stdout } = await recall(host, "--json", "--", "--force-recreate", "-n");
  expect(JSON.parse(stdout).results).toMatchObject([{ text: "we ran it with --force-recreate" }]);
});

test("a blank text is wrong usage", async () => {
  expect(await recall(new Host(), " ")).toMatchObject({ code: 2, stderr: expect.stringContaining("like:") });
});
