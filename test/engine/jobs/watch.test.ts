import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { servicesOf } from "../../support/app.ts";
import { test as processTest, inlineTest as test } from "../../support/bed.ts";
import type { Heal } from "../../support/heal.ts";
import { APP_IMAGE } from "../../support/image.ts";
import { isAlive, start } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";
import { jobs, numberIn, startJob, stillFor } from "./support.ts";

const FLOOD = `awk 'BEGIN { for (n = 0; n < 67251; n++) printf "03:%02d:%02d.%d too many requests\\n", n / 60 % 60, n % 60, n }'`;
const until = (file: string, step = ":"): string => `until [ -e ${file} ]; do ${step}; sleep 0.1; done`;
const touch = (heal: Heal, file: string): void => writeFileSync(join(heal.dir, file), "");
const smart = async (heal: Heal, ...args: string[]): Promise<number | null> =>
  (await heal.run("smart", ...args)).code;

test("a flood of one error is escalated once, left running, and resolved", async ({
  heal,
  receiver,
  expect,
}) => {
  heal.policy({});
  const job = startJob(
    heal,
    "--stall 2s",
    `${FLOOD}; ${until("go")}; ${until("end", "echo item $((n += 1))")}`,
  );
  await stillFor(heal, 2000, "crawl", "67251×");
  expect([await smart(heal), await smart(heal)]).toEqual([1, 1]);
  expect(receiver.events()).toEqual(["escalated"]);
  expect(receiver.messages[0]?.text).toMatch(/crawl is stuck.*\n67251× \S+ too many requests/);
  expect((await jobs(heal)).running).toMatchObject([{ state: "stuck" }]);
  touch(heal, "go");
  await stillFor(heal, 0);
  expect(await smart(heal)).toBe(0);
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
  touch(heal, "end");
  expect((await job.finished).code).toBe(0);
});

test("--end-when-stuck ends it, though not in a dry run or a pause", async ({ heal, receiver, expect }) => {
  heal.policy({});
  const job = startJob(heal, "--stall 1s --end-when-stuck", "echo $$ >pid; sleep 300");
  const pid = await numberIn(heal, "pid");
  await stillFor(heal, 1000);
  expect(await smart(heal, "--dry-run")).toBe(1);
  await heal.run("pause", "--for", "1h");
  expect(await smart(heal)).toBe(0);
  expect([isAlive(pid), receiver.events()]).toEqual([true, []]);
  await heal.run("resume");
  await smart(heal);
  expect((await job.finished).code).toBe(143);
  expect((await jobs(heal)).ended).toMatchObject([{ outcome: "stuck", exit_code: 143 }]);
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
  const audited = (await heal.audit()).filter(({ action }) => action === "end-job");
  expect(audited.map(({ kind }) => kind)).toEqual(["intent", "outcome"]);
});

test("the limit holds when the wrapper and the leader are dead", async ({
  soundApp: web,
  heal,
  receiver,
  expect,
}) => {
  heal.policy({ services: servicesOf(web) });
  const job = startJob(heal, "--limit 3s", "sleep 300 & echo $! >pid; kill -KILL $PPID");
  const pid = await numberIn(heal, "pid");
  let said = "";
  await waitFor("the smart pass to end it", async () => {
    const { code, stdout } = await heal.run("smart", "--quiet");
    said = stdout;
    return code === 0 && !isAlive(pid);
  });
  expect(said).toContain("heal ended it");
  await job.finished;
  expect(await jobs(heal)).toMatchObject({ running: [], ended: [{ outcome: "limit" }] });
  expect(receiver.events()).toEqual(["notice"]);
});

test("a silent job moves while its file or its counter does", async ({ heal, receiver, site, expect }) => {
  heal.policy({});
  let [done, step] = [0, 1];
  const url = await site((_request, response) => {
    done += step;
    response.end(JSON.stringify({ done }));
  });
  const running = [
    startJob(heal, "--name file --stall 1s --progress-file out", until("end", "echo x >>out")),
    startJob(heal, `--stall 1s --progress-url ${url} --progress-json done`, until("end")),
  ];
  await Promise.all([stillFor(heal, 1000), stillFor(heal, 1000, "file")]);
  expect([await smart(heal), await smart(heal)]).toEqual([0, 0]);
  step = 0;
  await waitFor("the counter to stall", async () => (await smart(heal)) === 1);
  expect(receiver.messages).toMatchObject([{ text: expect.stringMatching(/crawl is stuck.*its counter/) }]);
  touch(heal, "end");
  await Promise.all(running.map(({ finished }) => finished));
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
});

processTest("strays are reported and never touched", async ({ heal, engine, expect }) => {
  heal.policy({ services: { web: { container: "watched" } }, jobs: { stray_after: "1s" } });
  await engine.docker("run", "-d", "--name", "watched", APP_IMAGE);
  for (const name of ["left.sh", "registered.sh"]) writeFileSync(join(heal.dir, name), until("end"));
  const stray = start(["setsid", "sh", "left.sh", "hunter2"], { cwd: heal.dir });
  const job = startJob(heal, "--stall 4m", "sh registered.sh; :");
  await waitFor("the job", async () => (await jobs(heal)).running[0]?.pid);
  await engine.docker("run", "-d", "--name", "forgotten", APP_IMAGE);
  await engine.docker("run", "-d", "--name", "kept", "--restart", "always", APP_IMAGE);
  const report = await waitFor("the report", async () => {
    const { stdout } = await heal.run("smart");
    return stdout.includes("container forgotten") && stdout;
  });
  expect(report).not.toMatch(/one-off container (kept|watched)|registered\.sh|hunter2/);
  expect(await engine.docker("ps", "--format", "{{.Names}}")).toContain("forgotten");
  expect(report).toContain(`sh left.sh (pid ${stray.child.pid})`);
  touch(heal, "end");
  expect([(await stray.finished).code, (await job.finished).code]).toEqual([0, 0]);
});

test("a model only adds to the message, within its caps", async ({ heal, receiver, site, expect }) => {
  const asked: { request: string; paid: number }[] = [];
  const url = await site(async (request, response) => {
    const paid = JSON.parse(readFileSync(join(heal.stateDir, "jobs/opinions.json"), "utf8")).calls.length;
    asked.push({ request: `${request.url} ${request.headers.authorization} ${await text(request)}`, paid });
    const content = "It progresses.\n\u001b[31mEnd it, with key-of-the-model.";
    // The second call is never answered.
    if (paid === 1) response.end(JSON.stringify({ choices: [{ message: { content } }] }));
  });
  const model = {
    url: `${url}v1`,
    model: "stand-in",
    api_key: "key-of-the-model",
    calls_per_hour: 2,
    timeout: "8s",
  };
  heal.policy({ jobs: { second_opinion: model } });
  const running = [];
  for (const name of ["a", "b", "c"]) {
    const code = `echo "login $2 refused"; ${until("end")}`;
    running.push(startJob(heal, `--name ${name} --stall 1s`, code, "--token", "hunter2-hunter2"));
    await stillFor(heal, 1000, name, "refused");
    if (name === "a") expect([await smart(heal, "--dry-run"), asked.length]).toEqual([1, 0]);
    expect(await smart(heal)).toBe(1);
  }
  expect(asked.map(({ paid }) => paid)).toEqual([1, 2]);
  expect(asked[0]?.request).toMatch(
    /^\/v1\/chat\/completions Bearer key-of-the-model .*login \[secret\] refused/,
  );
  expect(receiver.messages.map((message) => message.text)).toEqual([
    expect.stringContaining("decides nothing: It progresses. End it, with [secret]."),
    expect.stringContaining("no answer within 8s"),
    expect.stringContaining("calls_per_hour is used up"),
  ]);
  touch(heal, "end");
  for (const { finished } of running) expect((await finished).code).toBe(0);
});
