import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { traceScript } from "../../../src/jobs/provenance.ts";

const folder = mkdtempSync(join(tmpdir(), "heal-provenance-"));
const file = join(folder, "x");
writeFileSync(file, "");
afterAll(() => rmSync(folder, { recursive: true }));

const trace = (argv: string[]) =>
  traceScript(
    argv.map((arg) => arg.replace("FILE", file)),
    { TMPDIR: folder },
    "/",
  );

test.each([
  [["FILE"]],
  [["env", "A=1", "sh", "-e", "FILE"]],
  [["sh", "-c", "cd /; FILE"]],
  [["timeout", "--signal", "KILL", "5m", "FILE"]],
  [["sudo", "--user", "backup", "sh", "FILE"]],
  [["flock", "-w", "5", "/run/a.lock", "-c", "FILE"]],
  [["env", "--unset", "X", "FILE"]],
  [["ionice", "--class", "idle", "FILE"]],
  [["sh", "-c", "nice \\\n sh \\\n FILE"]],
  [["sh", "-c", "true 2>&1; FILE"]],
  [["sh", "-c", "if true; then FILE; fi"]],
  [["sh", "-c", "while true; do sh FILE; done"]],
])("the temporary script in %j is refused", (argv) => {
  expect(() => trace(argv)).toThrow("temporary folder");
});

test.each(["gzip \\\n FILE", "gzip 2>&1 FILE", "date >| FILE"])("the data in %j is no script", (code) => {
  expect(trace(["sh", "-c", code])).toBeUndefined();
});
