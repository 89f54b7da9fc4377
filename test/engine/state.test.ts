import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { succeed } from "../support/process.ts";

test("state that is cut short is set aside and refills no budget, and no file is open to other users", async ({
  app,
  heal,
  receiver,
}) => {
  const text = '{"v":1,"serv';
  const web = await app("web");
  await heal.adopt({ defaults: { per_hour: 1, settle: "2s" }, services: servicesOf(web) });
  await web.crash();
  await heal.pass();
  writeFileSync(join(heal.stateDir, "state.json"), text);
  await web.crash();

  expect(await heal.pass()).toMatchObject({ code: 1, stop: "budget-spent" });
  expect(web.restarts()).toBe(1);
  expect(receiver.events()).toEqual(["notice", "escalated web"]);
  const aside = readdirSync(heal.stateDir).filter((name) => name.startsWith("state.json."));
  expect(aside.map((name) => readFileSync(join(heal.stateDir, name), "utf8"))).toEqual([text]);

  const names = [".", ...readdirSync(heal.stateDir, { recursive: true, encoding: "utf8" })];
  expect(names).toContain("state.json");
  expect(names.filter((name) => statSync(join(heal.stateDir, name)).mode & 0o007)).toEqual([]);
});

/** Mounts one at `folder`, and gives the function that fills it. */
async function smallDisk(folder: string, onTestFinished) {
  mkdirSync(folder);
  await succeed(["mount", "-t", "tmpfs", "-o", "size=24m,mode=700", "tmpfs", folder]);
  onTestFinished(async () => void (await succeed(["umount", "--lazy", folder])));
  return () => expect(() => writeFileSync(join(folder, "filler"), Buffer.alloc(24 << 20))).toThrow("ENOSPC");
}

test("on a full disk repairs go on, are recorded, and a person is told", async ({
  app,
  heal,
  receiver,
  onTestFinished,
}) => {
  const web = await app("web");
  const fill = await smallDisk(heal.stateDir, onTestFinished);
  await heal.adopt({ services: servicesOf(web) });
  fill();
  await web.sicken();

  expect(await heal.pass()).toMatchObject({ states: { web: "healed" }, actions: ["web restart done"] });

  expect(receiver.messages).toMatchObject([
    { event: "escalated", service: null, text: expect.stringMatching(/full/) },
  ]);
  expect(await heal.audit()).toContainEqual(expect.objectContaining({ kind: "outcome", service: "web" }));
  expect((await heal.run("log", "--verify")).code).toBe(0);
  expect(JSON.parse((await heal.run("status", "--json")).stdout)).toHaveProperty("services");

  await succeed(["rm", join(heal.stateDir, "filler")]);
  await heal.pass();
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
});

test("once the reserve is used up too, nothing is repaired, and one alarm gets one all-clear", async ({
  app,
  heal,
  receiver,
  onTestFinished,
}) => {
  const web = await app("web");
  const fill = await smallDisk(heal.stateDir, onTestFinished);
  await heal.adopt({ services: servicesOf(web) });
  rmSync(join(heal.stateDir, "reserve"));
  fill();
  await web.crash();

  expect([(await heal.run()).code, (await heal.run()).code, await web.status()]).toEqual([1, 1, "exited"]);
  expect(receiver.events()).toEqual(["escalated"]);

  rmSync(join(heal.stateDir, "filler"));
  expect(await heal.pass()).toMatchObject({ states: { web: "healed" } });
  await heal.pass();
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
  expect(new Set(receiver.messages.map(({ incident }) => incident)).size).toBe(1);
});

test("a state directory that cannot be written is an error, and nothing is repaired", async ({
  app,
  heal,
  onTestFinished,
}) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await succeed(["mount", "--bind", "-o", "ro", heal.stateDir, heal.stateDir]);
  onTestFinished(async () => void (await succeed(["umount", "--lazy", heal.stateDir])));
  await web.crash();

  const { code, stderr } = await heal.run();

  expect(code).not.toBe(0);
  expect(stderr).toContain(heal.stateDir);
  expect(await web.status()).toBe("exited");
});
