import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { keepPulse } from "../../../src/jobs/pulse.ts";
import { pulseFile, readPulse } from "../../../src/jobs/registry.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { seal } from "../../../src/store/sealed.ts";

test("a pulse's file is never empty while it is rewritten, and a short pulse can follow a long one", async () => {
  const directory = new StateDirectory(mkdtempSync(join(tmpdir(), "heal-pulse-")));
  onTestFinished(() => rmSync(directory.root, { recursive: true }));
  const job = { id: "1", name: "crawl", stallMs: 0, startedUpMs: 0 };
  directory.write(pulseFile(job.name), seal("pulse", { id: job.id, excerpt: "" }));
  const excerpts = ["ü".repeat(900), "short", "ü".repeat(600), "last"];
  const meter = { moved: () => false, excerpt: () => excerpts.shift() ?? "last" };
  const over = new AbortController();
  const failures = [];
  const kept = keepPulse(job, meter, { directory, scrub: String }, over.signal, (error) =>
    failures.push(error),
  );

  let smallest = Number.POSITIVE_INFINITY;
  while (readPulse(directory, job)?.excerpt !== "last") {
    smallest = Math.min(smallest, statSync(directory.path(pulseFile(job.name))).size);
    await setImmediate();
  }
  over.abort();
  await kept;

  expect(smallest).toBeGreaterThan(0);
  expect(failures).toEqual([]);
});
