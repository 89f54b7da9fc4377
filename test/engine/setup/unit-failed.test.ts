import { existsSync, writeFileSync } from "node:fs";
import { servicesOf } from "../../support/app.ts";
import { inlineTest as test } from "../../support/bed.ts";

const TIMEOUT = { MONITOR_SERVICE_RESULT: "timeout", MONITOR_EXIT_STATUS: "KILL" };

test("a failed watchdog is told once, and its next pass ends that", async ({
  heal,
  soundApp: web,
  receiver,
  expect,
}) => {
  await heal.adopt({ services: servicesOf(web) });
  Object.assign(heal.env, TIMEOUT);
  for (const _ of [1, 2]) expect((await heal.run("unit-failed", "heal-watch.service")).code).toBe(0);
  expect(receiver.events()).toEqual(["escalated"]);
  expect(receiver.messages[0]?.text).toContain("heal-watch.service failed (timeout, KILL)");
  await heal.pass();
  await heal.run("unit-failed", "heal-watch.service");
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
});

test("other units get a notice each, through the last valid channels", async ({
  heal,
  soundApp: web,
  receiver,
  expect,
}) => {
  await heal.adopt({ services: servicesOf(web) });
  heal.policyText("version: [");
  for (const unit of ["learn", "learn", "report"]) await heal.run("unit-failed", `heal-${unit}.service`);
  expect(receiver.events()).toEqual(["notice", "notice"]);
});

test("what heal has reported itself is not doubled", async ({ heal, soundApp: web, receiver, expect }) => {
  await heal.adopt({ services: servicesOf(web) });
  heal.policyText("version: [");
  expect((await heal.run("watch")).code).toBe(2);
  await heal.run("unit-failed", "heal-watch.service");
  Object.assign(heal.env, { MONITOR_SERVICE_RESULT: "exit-code", MONITOR_EXIT_STATUS: "2" });
  await heal.run("unit-failed", "heal-watch.service");
  expect(receiver.events()).toEqual(["escalated"]);
});

test("a clean stop and a dry run send and write nothing", async ({ heal, receiver, expect }) => {
  heal.policy({});
  expect((await heal.run("unit-failed", "heal-daemon.service", "--dry-run")).stdout).toContain("Dry run");
  heal.env.SERVICE_RESULT = "success";
  expect((await heal.run("unit-failed", "heal-daemon.service")).stdout).toContain("in good order");
  expect(receiver.messages).toEqual([]);
  expect(existsSync(heal.stateDir)).toBe(false);
});

test("a unit that was killed is reported even with no usable state", async ({ heal, receiver, expect }) => {
  heal.policy({});
  writeFileSync(heal.stateDir, "");
  Object.assign(heal.env, TIMEOUT);
  expect((await heal.run("unit-failed", "heal-watch.service")).code).toBe(0);
  expect(receiver.events()).toEqual(["escalated"]);
});
