import { expect, test } from "vitest";
import { AuditLog } from "../../../src/store/audit.ts";
import { followAudit, readAudit } from "../../../src/store/audit-read.ts";
import { verifyAudit } from "../../../src/store/audit-verify.ts";
import { scratchDirectory, useWorkers } from "./support/harness.ts";

const startWorker = useWorkers();

test("30 contenders for a killed holder's place give one winner in each of 200 rounds", async () => {
  const { root } = scratchDirectory();
  let holder = startWorker();
  await holder.call("acquire", root);
  const workers = Array.from({ length: 30 }, startWorker);

  for (let round = 1; round <= 200; round++) {
    await Promise.all([holder.kill(), ...workers.map((worker) => worker.call("release"))]);
    const results = await Promise.all(workers.map((worker) => worker.call("acquire", root)));
    expect(
      results.filter(({ kind }) => kind === "acquired"),
      `round ${round}`,
    ).toHaveLength(1);
    expect(
      results.flatMap(({ takeover }) => takeover ?? []),
      `round ${round}`,
    ).toMatchObject([{ cause: "dead", holder: { pid: holder.pid } }]);

    const winner = results.findIndex(({ kind }) => kind === "acquired");
    holder = workers.splice(winner, 1, startWorker())[0] ?? holder;
    expect(await holder.call("owned")).toBe(true);
  }
}, 400_000);

test("30 writers across segment boundaries lose and tear nothing, and a follower sees it all", async () => {
  const directory = scratchDirectory();
  const limits = { segmentBytes: 2000, segments: 1000 };
  const texts = Array.from({ length: 30 }, (_, writer) =>
    Array.from({ length: 10 }, (_, n) => `${writer}/${n}`),
  );
  const written = Promise.all(texts.map((own) => startWorker().call("append", directory.root, limits, own)));

  const followed = [];
  for await (const entry of followAudit(directory, 0, AbortSignal.timeout(100_000))) {
    if (followed.push(entry) === 300) break;
  }
  await written;

  expect(followed.map(({ text }) => text).sort()).toEqual(texts.flat().sort());
  expect([...readAudit(directory)]).toEqual(followed);
  expect(directory.list("audit").length).toBeGreaterThan(20);
  expect(verifyAudit(directory)).toMatchObject({ ok: true, entries: 300, tornTail: false });
}, 120_000);

test("verification raises no false alarm while a writer rotates and drops segments", async () => {
  const directory = scratchDirectory();
  const limits = { segmentBytes: 900, segments: 3 };
  const written = startWorker().call("append", directory.root, limits, Array(200).fill("entry"));
  let writing = true;
  void written.finally(() => {
    writing = false;
  });
  while (writing) {
    expect(verifyAudit(directory)).toMatchObject({ ok: true });
    await new Promise(setImmediate);
  }
  expect(new AuditLog(directory).head()?.seq).toBeGreaterThan(200);
}, 120_000);

test("a writer killed at any moment leaves a log that verifies and goes on", async () => {
  const directory = scratchDirectory();
  const limits = { segmentBytes: 900, segments: 3 };
  const log = new AuditLog(directory, limits);
  for (let round = 0; round < 15; round++) {
    const goal = (log.head()?.seq ?? 0) + 1 + (round % 5);
    const writer = startWorker();
    void writer.call("append", directory.root, limits, Array(5000).fill("entry"));
    await expect
      .poll(() => log.head()?.seq ?? 0, { interval: 1, timeout: 20_000 })
      .toBeGreaterThanOrEqual(goal);
    await writer.kill();
    expect(verifyAudit(directory)).toMatchObject({ ok: true });
  }
}, 120_000);
