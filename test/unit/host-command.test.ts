import { existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runOnHost } from "../../src/gate/host-command.ts";

const run = (argv: string[], adopt = () => () => {}) =>
  runOnHost({ argv, env: {}, timeoutMs: 20_000, signal: new AbortController().signal, adopt });

test("arguments stay text", async () => {
  const text = `$(id) "; * \`x\``;
  expect(await run(["printf", "%s", text])).toEqual({ kind: "exited", exitCode: 0, output: text });
});

test("a missing program is named", async () => {
  expect(await run(["no-such-program"])).toMatchObject({
    exitCode: 127,
    output: expect.stringMatching(/no-such-program.*not found/),
  });
});

test("a command that cannot be put on record never begins", async () => {
  const mark = join(mkdtempSync(join(tmpdir(), "heal-")), "ran");
  const failToRecord = () => {
    // As long as a slow disk takes, in which a command that was free to start would have.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    throw new Error("disk full");
  };
  await expect(run(["touch", mark], failToRecord)).rejects.toThrow("disk full");
  expect(existsSync(mark)).toBe(false);
});
