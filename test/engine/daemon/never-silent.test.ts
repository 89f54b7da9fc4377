import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { servicesOf } from "../../support/app.ts";
import { inlineTest as test } from "../../support/bed.ts";
import { waitFor } from "../../support/wait.ts";

test("an escalation fits a phone, is repeated, vouches for the log, and is in the digest", async ({
  engine,
  heal,
  receiver,
}) => {
  const noise =
    'i=0; while [ $i -lt 2000 ]; do i=$((i+1)); echo "2030-01-01 03:00:$i ERROR login as app with $DB_PASSWORD refused, attempt $i"; done';
  await engine
    .docker(
      "run",
      "--name=web",
      "--env=DB_PASSWORD=swordfish-of-doom",
      "heal-app",
      "sh",
      "-c",
      `${noise}; echo FATAL giving up; exit 3`,
    )
    .catch(() => {});
  const allow = [{ action: "restart", until: new Date(Date.now() + 86_400_000).toISOString() }];
  heal.policy({ remind_after: "1s", services: { web: { container: "web", allow } } });

  await waitFor("a reminder", async () => (await heal.pass()) && receiver.events().includes("reminder web"));

  const [{ text, audit }] = receiver.messages;
  expect(Buffer.byteLength(text)).toBeLessThan(2000);
  expect(text).toMatch(/1× FATAL giving up\n2000× .*ERROR login as app with \[secret\] refused/);
  expect(text.endsWith(`audit ${audit}`)).toBe(true);
  expect((await heal.run("log", "--verify", "--head", audit)).code).toBe(0);

  const report = await heal.run("report", "--send");
  expect(report.stdout).toMatch(
    /1 incident.*Waiting for a person:\n- web, .*exit code 3.*Permissions:\n- web: restart expires/s,
  );
  expect(receiver.messages.at(-1).text).toContain(report.stdout.trim());

  for (const name of ["audit", "audit-head.json"]) rmSync(join(heal.stateDir, name), { recursive: true });
  await heal.passes(1);
  expect((await heal.run("log", "--verify", "--head", audit)).code).toBe(1);
});

test("the heartbeat follows a whole pass, and nothing else", async ({ app, heal, proxy, site }) => {
  let beats = 0;
  const heartbeat = await site((_, response) => response.end(String(++beats)));
  heal.policy({ heartbeat, services: servicesOf(await app("web")) });

  await heal.pass();
  await heal.pass("--dry-run");
  proxy.fail("forbid", /containers/);
  await heal.pass();

  expect(beats).toBe(1);
});
