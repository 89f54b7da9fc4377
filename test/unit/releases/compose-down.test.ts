import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { assess } from "../../../src/incident/assessment.ts";
import { findSparedByDown } from "../../../src/releases/compose-down.ts";
import { containerOf, eventOf, NOW, serviceOf, snapshotOf, subjectOf } from "../../support/facts.ts";

const selector = { kind: "compose", project: "shop", service: "web" };

test.each([
  ["needs a profile", "services: {web: {}, other: {profiles: [tools]}}", "own.yml", "stopped"],
  ["is an orphan", "services: {web: {}}", "own.yml", "stopped"],
  ["comes from another file", "services: {web: {}}", "second.yml", "stopped"],
  ["is an ordinary service", "services: {web: {}, other: {}}", "own.yml", "missing"],
  ["is in a file that heal cannot read", "{", "own.yml", "missing"],
])("web is stopped and removed, and what is left of its project %s", async (_, text, otherFile, expected) => {
  const folder = mkdtempSync(join(tmpdir(), "heal-down-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "own.yml"), text);
  writeFileSync(join(folder, "second.yml"), "services: {other: {}}");
  const replica = (name: string, file: string) =>
    containerOf({
      name,
      labels: {
        "com.docker.compose.project": "shop",
        "com.docker.compose.service": name,
        "com.docker.compose.config-hash": "1",
        "com.docker.compose.project.config_files": join(folder, file),
      },
    });
  const [web, other] = [replica("web", "own.yml"), replica("other", otherFile)];
  const subject = subjectOf(serviceOf({ selector, deployGraceMs: 0 }));
  const before = snapshotOf([web, other], [], { atMs: NOW - 60_000 });
  const { memory } = assess({ subject, snapshot: before, memory: {} });
  const events = ["stop", "destroy"].map((action) => ({ ...eventOf(action, 9000), labels: web.labels }));
  const snapshot = snapshotOf([other], events);

  const sparedByDown = await findSparedByDown(selector, memory, snapshot);

  const { hold, fault } = assess({ subject, snapshot, memory, sparedByDown }).diagnosis;
  expect(hold ?? fault).toBe(expected);
});
