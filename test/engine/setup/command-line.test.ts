import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test as processTest, inlineTest as test } from "../../support/bed.ts";

const services = { web: { container: "web" }, db: { container: "db" } };

for (const [args, said] of [
  [["pause", "--for", "100000000d"], "from 1ms to 3650d"],
  [["pause", "--for", "0s"], "from 1ms to 3650d"],
  [["report", "--since", "104000000d"], "from 1ms to 3650d"],
  [["job", "run", "--name", "a", "--limit", "25d", "--", "true"], "from 1ms to 24d"],
  [["--policy", "", "watch"], "--policy is empty"],
  [["watch", "--state-dir", ""], "--state-dir is empty"],
  [["log", "--verify", "--head", ""], "--head is empty"],
  [["install", "cron", "--dry-run", "--root", ""], "--root is empty"],
  [["pause", "wbe", "--for", "1h"], "Did you mean web?"],
  [["pause", "payments", "--for", "1h"], "It watches web and db."],
  [["check"], "Did you mean `heal --dry-run`"],
  [["deploy", "web"], "heal post-deploy"],
  [["uptime", "--since", "91d"], "keeps 90d of history"],
  [["uptime", "wbe"], "Did you mean web?"],
  [["statsu"], "Did you mean `heal status`?"],
] as const) {
  test(`heal ${args.join(" ")} is refused with: ${said}`, async ({ heal, expect }) => {
    heal.policy({ services });
    expect(await heal.run(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(said) });
  });
}

test("an empty variable counts as unset, and a reason may be empty", async ({ heal, expect }) => {
  heal.policy({ services });
  heal.env.HEAL_POLICY = "";
  expect((await heal.run("pause", "web", "--for", "30d", "--reason", "")).code).toBe(0);
});

test("a secret in a pause's reason is not stored", async ({ heal, expect }) => {
  heal.env.HOOK = "http://127.0.0.1:1/s3cr3t-path";
  heal.policy({ services, notify: [{ type: "webhook", url: "${HOOK}" }] });
  await heal.run("pause", "--for", "1h", "--reason", `rotating ${heal.env.HOOK}`);
  expect((await heal.audit()).at(-1)?.text).toMatch(/: rotating \$\{HOOK\}$/);
  expect(readFileSync(join(heal.stateDir, "state.json"), "utf8")).not.toContain("s3cr3t");
});

processTest("FORCE_COLOR turns colours on, and off with 0", async ({ heal, expect }) => {
  heal.policy({ services });
  const isColoured = async (value: string): Promise<boolean> => {
    Object.assign(heal.env, { NO_COLOR: undefined, FORCE_COLOR: value });
    return (await heal.run("status")).stdout.includes("\x1b[");
  };
  expect([await isColoured("1"), await isColoured("0")]).toEqual([true, false]);
});
