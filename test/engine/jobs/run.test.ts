import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inlineTest as test } from "../../support/bed.ts";
import { isAlive, start, succeed } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";
import { jobs, numberIn, startJob } from "./support.ts";

const RUN = "heal job run --quiet --name crawl --limit";

test("input, both streams and the exit code pass through, with no engine or policy", async ({
  heal,
  expect,
}) => {
  heal.policyText("version: [");
  const data = randomBytes(3_000_000);
  writeFileSync(join(heal.dir, "in"), data);
  const line = `${RUN} 1m -- sh -c 'cat; echo "$HEAL_INVOKED_BY" >/dev/stderr; exit 7' <in 2>err | cat >out; exit \${PIPESTATUS[0]}`;
  const env = { ...heal.env, DOCKER_HOST: `unix://${heal.dir}/none.sock` };
  expect((await start(["bash", "-c", line], { cwd: heal.dir, env }).finished).code).toBe(7);
  expect(readFileSync(join(heal.dir, "out")).equals(data)).toBe(true);
  expect(readFileSync(join(heal.dir, "err"), "utf8")).toMatch(/^heal job crawl \(.*\)\n$/);
  expect((await jobs(heal)).ended).toMatchObject([{ name: "crawl", outcome: "failed", exit_code: 7 }]);
});

test("a command that cannot start says why, with a shell's exit code", async ({ heal, expect }) => {
  writeFileSync(join(heal.dir, "data"), "");
  for (const [program, cause, code] of [
    ["./none", "ENOENT", 127],
    ["./data", "EACCES", 126],
    ["./data/x", "ENOTDIR", 126],
  ] as const) {
    expect(await heal.run("job", "run", "--name", "x", "--limit", "1m", "--", program)).toMatchObject({
      code,
      stderr: expect.stringContaining(`${program} did not start (${cause})`),
    });
  }
  expect((await jobs(heal)).ended.map(({ outcome }) => outcome)).toEqual(["failed", "failed", "failed"]);
});

test("a reader that leaves ends the job, and one that stalls cannot lift the limit", async ({
  heal,
  expect,
}) => {
  const shell = (line: string) => succeed(["bash", "-c", line], { cwd: heal.dir, env: heal.env });
  expect(await shell(`${RUN} 1m -- yes | head -n 1; echo \${PIPESTATUS[0]}`)).toBe("y\n141");
  const stalled = shell(`${RUN} 1s -- yes | (until [ -e go ]; do sleep 0.1; done); echo \${PIPESTATUS[0]}`);
  await waitFor("the limit", async () => (await jobs(heal)).ended[0]?.outcome === "limit");
  writeFileSync(join(heal.dir, "go"), "");
  expect(await stalled).toBe("124");
});

test("the limit ends the whole group, even a deaf child left behind", async ({ heal, receiver, expect }) => {
  heal.policy({});
  const code = '(trap "" TERM; exec sleep 300) & echo $! >pid; echo "login $2 refused"';
  const { finished } = startJob(heal, "--limit 3s", code, "--token", "hunter2-hunter2");
  const child = await numberIn(heal, "pid");
  expect((await finished).code).toBe(124);
  expect(isAlive(child)).toBe(false);
  expect(receiver.messages).toHaveLength(1);
  expect(receiver.messages[0]?.text).toMatch(/limit of 3s: .* was killed\.\n1× login \[secret\] refused/);
  const audited = (await heal.audit()).filter(({ action }) => action === "end-job");
  expect(audited.map(({ kind }) => kind)).toEqual(["intent", "outcome"]);
  expect((await start(["grep", "-r", "hunter2", heal.stateDir]).finished).code).toBe(1);
});

test("a name runs once, and a signal is forwarded", async ({ heal, expect }) => {
  const first = startJob(heal, "", "echo $$ >pid; sleep 300");
  await numberIn(heal, "pid");
  const second = await startJob(heal, "", "echo ran").finished;
  expect(second).toMatchObject({ code: 3, stdout: "", stderr: expect.stringContaining("running already") });
  first.child.kill("SIGTERM");
  expect((await first.finished).code).toBe(143);
  expect((await startJob(heal, "", "true").finished).code).toBe(0);
});

test("a job whose wrapper is killed keeps its output and its name", async ({ heal, expect }) => {
  const job = startJob(heal, "", "echo $$ >pid; until [ -e go ]; do sleep 0.1; done; echo one; echo two >&2");
  await numberIn(heal, "pid");
  job.child.kill("SIGKILL");
  await waitFor("an orphan", async () => (await jobs(heal)).running[0]?.state === "orphaned");
  expect((await startJob(heal, "", "true").finished).code).toBe(3);
  writeFileSync(join(heal.dir, "go"), "");
  expect(await job.finished).toMatchObject({ stdout: "one\n", stderr: "two\n" });
  expect((await startJob(heal, "", "true").finished).code).toBe(0);
  expect((await jobs(heal)).ended.map(({ outcome }) => outcome)).toEqual(["succeeded", "lost"]);
});

test("a job outlives the loss of the state directory", async ({ heal, expect }) => {
  const job = startJob(heal, "", "until [ -e go ]; do sleep 0.1; done; echo done; exit 5");
  await waitFor("the job", async () => (await jobs(heal)).running[0]?.pid);
  rmSync(heal.stateDir, { recursive: true });
  writeFileSync(heal.stateDir, "");
  writeFileSync(join(heal.dir, "go"), "");
  const { code, stdout, stderr } = await job.finished;
  expect({ code, stdout }).toEqual({ code: 5, stdout: "done\n" });
  expect(stderr.match(/cannot be kept/g)).toHaveLength(1);
});

test("a job outlives a full disk under its output", async ({ heal, expect }) => {
  const line = `${RUN} 1m -- seq 200000 >/dev/full`;
  const { code, stderr } = await start(["sh", "-c", line], { cwd: heal.dir, env: heal.env }).finished;
  expect(code).toBe(0);
  expect(stderr.match(/ENOSPC/g)).toHaveLength(1);
});

test("a temporary script is refused, and temporary data is not", async ({ heal, expect }) => {
  heal.env.TMPDIR = join(heal.dir, "tmp");
  const script = join(heal.env.TMPDIR, "x.sh");
  mkdirSync(heal.env.TMPDIR);
  writeFileSync(script, "#!/bin/sh\necho ran\n", { mode: 0o755 });
  symlinkSync(script, join(heal.dir, "link"));
  const run = (argv: string[]) => heal.run("job", "run", "--name", "x", "--limit", "1m", "--", ...argv);
  expect(await run(["./link"])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("temporary"),
  });
  expect(await run(["cat", script])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("no git revision"),
  });
});

test("the script's revision is recorded, and whether it was changed", async ({ heal, expect }) => {
  const git = (...args: string[]) =>
    succeed(["git", "-c", "user.name=t", "-c", "user.email=t@example.test", ...args], { cwd: heal.dir });
  const run = () => heal.run("job", "run", "--name", "x", "--limit", "1m", "--", "sh", "x.sh");
  writeFileSync(join(heal.dir, "x.sh"), "true\n");
  for (const args of [["init"], ["add", "x.sh"], ["commit", "-m", "x"]]) await git(...args);
  expect((await run()).stderr).toBe("");
  writeFileSync(join(heal.dir, "x.sh"), ":\n");
  expect((await run()).stderr).toContain("uncommitted changes");
  const revision = await git("rev-parse", "HEAD");
  expect((await jobs(heal)).ended).toMatchObject([
    { revision, uncommitted: true },
    { revision, uncommitted: false },
  ]);
});
