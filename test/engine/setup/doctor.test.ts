import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatState, parseState } from "../../../src/store/state-file.ts";
import { servicesOf } from "../../support/app.ts";
import { inlineTest as test } from "../../support/bed.ts";
import type { Heal } from "../../support/heal.ts";
import { succeed } from "../../support/process.ts";
import { install } from "./root.ts";

interface Finding {
  check: string;
  level: string;
  text: string;
  cure: string | null;
}

async function doctor(heal: Heal, ...flags: string[]) {
  const { code, stdout } = await heal.run("doctor", "--json", "--root", heal.dir, ...flags);
  const findings: Finding[] = JSON.parse(stdout).findings;
  if (findings.some(({ level, cure }) => level !== "ok" && !cure))
    throw new Error(`A cure is missing: ${stdout}`);
  const at = (wanted: string): string[] =>
    findings.filter(({ level }) => level === wanted).map(({ check, text }) => `${check}: ${text}`);
  return { code, stdout, ok: at("ok"), advice: at("advice"), problems: at("problem") };
}

test("a sound host passes, and doctor leaves no trace", async ({ heal, app, receiver, expect }) => {
  const web = await app("web");
  heal.policy({ services: servicesOf(web) });
  const fresh = await doctor(heal);
  expect(fresh).toMatchObject({ code: 0, problems: [] });
  expect(fresh.advice.join()).toContain("No timer");
  expect(fresh.advice.join()).toContain("not protected yet: nothing runs heal");
  expect(JSON.parse(fresh.stdout).protected).toBe(false);
  expect(existsSync(heal.stateDir)).toBe(false);

  await install(heal, "cron");
  await heal.pass();
  await web.sicken();
  const listing = (): Promise<string> => succeed(["find", heal.stateDir, "-printf", "%p %s %T@ %m\n"]);
  const before = await listing();
  const { code, ok, advice } = await doctor(heal);
  expect({ code, advice }).toEqual({ code: 0, advice: [] });
  expect(ok.join("\n")).toMatch(/hangs: Each.*protection: heal runs by itself/s);
  expect(ok.join("\n")).toMatch(/fence: The gate passed.*\nrecursion: .*exit code 2/);
  expect(await heal.run("doctor", "--quiet", "--root", heal.dir)).toMatchObject({ code: 0, stdout: "" });
  expect(await listing()).toBe(before);
  expect([web.restarts(), receiver.messages]).toEqual([0, []]);
});

test("an invalid policy gives 2, and hides no other finding", async ({ heal, expect }) => {
  heal.policy({ servises: {} });
  heal.env.DOCKER_HOST = `unix://${heal.dir}/none.sock`;
  const { code, problems } = await doctor(heal);
  expect(code).toBe(2);
  expect(problems).toEqual([
    expect.stringMatching(/^policy: .*servises/s),
    expect.stringMatching(/^engine: Cannot reach/),
  ]);
});

test("it finds an open directory, an edited log, a quiet loop and a typo", async ({
  heal,
  soundApp: web,
  expect,
}) => {
  await heal.adopt({ services: servicesOf(web) });
  heal.policy({ services: { web: web.service({ container: "wbe" }) } });
  const file = join(heal.stateDir, "state.json");
  const state = parseState(readFileSync(file, "utf8"), file);
  if (!state) throw new Error("The pass left no state.");
  state.loops.watch = { finishedAtMs: [Date.now() - 7_200_000], failedSinceGood: 0 };
  writeFileSync(file, formatState(state));
  const segment = join(heal.stateDir, "audit", readdirSync(join(heal.stateDir, "audit"))[0] ?? "");
  writeFileSync(segment, readFileSync(segment, "utf8").replace("goal-met", "stalled"));
  chmodSync(heal.stateDir, 0o777);

  const { code, problems } = await doctor(heal);
  expect(code).toBe(1);
  expect(problems).toEqual(
    [
      "engine: No container matches web",
      "state: Anyone",
      "audit: ",
      "timers: The watch loop has gone quiet",
    ].map((start) => expect.stringContaining(start)),
  );
});

test("it finds units that are off, or no longer fit", async ({ heal, soundApp: web, receiver, expect }) => {
  const services = servicesOf(web);
  await heal.adopt({ services });
  const { enable } = JSON.parse((await install(heal, "systemd", "--json")).stdout);
  expect((await doctor(heal)).problems).toEqual([expect.stringContaining("not enabled: heal-watch.timer")]);
  await succeed(["sh", "-c", enable]);
  expect((await doctor(heal)).code).toBe(0);

  heal.env.HOOK = receiver.url;
  heal.policy({ services, limits: { run: "1h" }, notify: [{ type: "webhook", url: "${HOOK}" }] });
  expect((await doctor(heal, "--state-dir", join(heal.dir, "other"))).problems).toEqual(
    ["share no lock", "before limits.run", "reads HOOK"].map((part) => expect.stringContaining(part)),
  );
  rmSync(heal.policyFile);
  expect((await doctor(heal)).problems.join()).toContain("heal.yml, which is gone");
});

test("where pages need a browser, it has to start", async ({ heal, soundApp: web, expect }) => {
  heal.policy({ services: { web: web.service({ pages: [{ url: web.url }] }) } });
  expect((await doctor(heal)).ok.join("\n")).toMatch(/browser: .* starts and shows a page/);
  heal.env.HEAL_BROWSER = "/bin/false";
  expect((await doctor(heal)).problems).toEqual([expect.stringMatching(/^browser: .*could not start/)]);
});

test("it follows a known-good image from missing to lost", async ({ heal, app, engine, expect }) => {
  const image = await engine.importImage("web:1", ["ENV RELEASE=1"]);
  const web = await app("web", { image: "web:1" });
  heal.policy({ services: { web: web.service({ allow: ["rollback"], soak: "1s" }) } });
  expect((await doctor(heal)).advice.join()).toContain("web has no known-good release");
  await web.reachesAge(1000);
  await heal.pass();
  expect((await doctor(heal)).ok.join()).toContain("guarded against pruning");
  await engine.docker("container", "prune", "--force");
  expect((await doctor(heal)).advice.join()).toContain("is not guarded");
  await engine.docker("rm", "--force", "web");
  await engine.docker("rmi", "--force", image);
  await web.run();
  expect((await doctor(heal)).problems).toEqual([expect.stringContaining("its image is gone")]);
});

test("--notify reports each channel, and a dry run sends nothing", async ({
  heal,
  soundApp: web,
  receiver,
  site,
  expect,
}) => {
  const refusing = await site((_, response) => response.writeHead(403).end());
  const notify = [
    { type: "webhook", url: `${refusing}s3cr3t-t0ken` },
    { type: "webhook", url: receiver.url, events: ["escalated"] },
  ];
  heal.policy({ services: servicesOf(web), notify });
  expect((await doctor(heal, "--notify", "--dry-run")).code).toBe(0);
  expect(receiver.messages).toEqual([]);

  const { code, ok, problems, stdout } = await doctor(heal, "--notify");
  expect(code).toBe(1);
  expect(problems).toEqual([expect.stringMatching(/channel 1.*403/)]);
  expect(ok).toContain("channels: webhook (channel 2) took the test message.");
  expect(receiver.messages).toHaveLength(1);
  expect(stdout).not.toContain("s3cr3t");
});
