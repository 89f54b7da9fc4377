import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import type { Engine } from "../../support/engine.ts";
import type { Heal } from "../../support/heal.ts";
import { APP_IMAGE } from "../../support/image.ts";
import { killAtWrite } from "../../support/release-kill.ts";
import { NAME, Site } from "../../support/release-site.ts";

const SWAP_WRITES = ["create", "connect", "update", "stop", "rename", "rename", "start"];
const UNDO_WRITES = ["stop", "remove", "rename", "update", "start"];
const networks = { front: [], back: [] };
const SHORT_SETTLE_MS = 1000;
const NOT_UNDONE = { code: 1, actions: ["web emergency failed", "web restore failed"] };

/** A bad release runs, and a known-good one is on record. */
async function dueForSwap(engine: Engine, heal: Heal): Promise<Site> {
  const site = await new Site(engine, heal).establish();
  await site.deployBad();
  return site;
}

test.for([
  { tool: "docker run", points: [0, 2, 4, 6] },
  { tool: "Compose", points: [1, 3, 5] },
  { tool: "docker run", points: [7, 8, 9] },
  { tool: "Compose", points: [10, 11] },
] as const)(
  "killed at any write of a swap or its undoing, the next pass restores the original ($tool, set %$)",
  { timeout: 240_000 },
  async ({ tool, points }, { engine, heal, proxy, receiver }) => {
    for (const name of Object.keys(networks)) await engine.api.createNetwork({ Name: name });
    const site = await new Site(engine, heal, tool, { networks }).establish({
      settle: `${SHORT_SETTLE_MS}ms`,
    });
    await site.deployBad(SHORT_SETTLE_MS);
    // The known-good release fails too, so that the swap is undone.
    await site.break();
    const { Id } = await site.inspect();

    for (const point of points) {
      // The last round may have started the original again, and a pass leaves a young container alone.
      await site.reachesAge(SHORT_SETTLE_MS);
      const told = receiver.messages.length;
      expect(await killAtWrite(heal, proxy, point)).toBe([...SWAP_WRITES, ...UNDO_WRITES][point]);

      // A swap that was cut short before its stand-in ran has had no fair try, and gets it now.
      const retried = point < SWAP_WRITES.length ? ["web emergency done", "web restore done"] : [];
      expect(await heal.pass()).toMatchObject({ code: 1, actions: ["web restore done", ...retried] });
      expect(await site.containers()).toEqual([`${NAME} running`]);
      expect(await site.inspect()).toMatchObject({ Id, HostConfig: { RestartPolicy: { Name: "always" } } });
      expect(receiver.messages.slice(told).map(({ text }) => text)).toEqual([
        expect.stringContaining("the original is restored"),
      ]);
      await heal.run("reset", "web");
    }
    expect(site.overlapped()).toBe(false);
  },
);

test("killed once the stand-in runs, the next pass verifies it and lets it stay", async ({
  engine,
  heal,
  proxy,
  receiver,
}) => {
  const site = await dueForSwap(engine, heal);

  expect(await killAtWrite(heal, proxy, 6, "post-deploy")).toBe("update");
  expect(await heal.pass("--dry-run")).toMatchObject({ code: 1, actions: ["web restore planned"] });

  expect(await heal.pass()).toMatchObject({ code: 4, states: { web: "emergency" } });
  expect((await site.inspect()).HostConfig.RestartPolicy?.Name).toBe("always");
  expect(receiver.events()).toEqual(["escalated web"]);
});

test("a deploy under another name after a killed swap keeps the place: the original is not started", async ({
  engine,
  heal,
  proxy,
  app,
}) => {
  const labels = { role: "web" };
  const site = new Site(engine, heal, "docker run", { labels });
  await site.establish({ container: undefined, label: "role=web" });
  await site.deployBad();
  expect(await killAtWrite(heal, proxy, 4)).toBe("rename");
  await app("green", { labels });

  expect(await heal.pass()).toMatchObject({ code: 0 });

  expect(await site.containers()).toEqual([]);
  expect(site.history().at(-1)).toBe("stopped");
});

test("when creation fails the original is never touched, and a person is told", async ({
  engine,
  heal,
  proxy,
  receiver,
}) => {
  const site = await dueForSwap(engine, heal);
  const { Id, State } = await site.inspect();
  proxy.fail("forbid", /^POST \/containers\/create/);

  expect(await heal.pass()).toMatchObject({ code: 1, actions: ["web emergency failed", "web restore done"] });

  expect(await site.inspect()).toMatchObject({ Id, State: { Running: true, StartedAt: State.StartedAt } });
  expect(receiver.events()).toEqual(["escalated web"]);
});

test.for(["create", "update"])(
  "an operator's stop at a swap's `%s` is not undone with it",
  async (step, { engine, heal, proxy }) => {
    const site = await dueForSwap(engine, heal);
    proxy.before(new RegExp(`^POST /containers/(\\w+/)?${step}`), () => engine.docker("stop", NAME));
    await site.break();

    await heal.pass();

    expect(await site.containers()).toEqual([`${NAME} exited`]);
    expect((await site.inspect()).HostConfig.RestartPolicy?.Name).toBe("always");
  },
);

test("an original that was down, and is started after the swap's last look, is not stopped", async ({
  engine,
  heal,
  proxy,
}) => {
  const site = await dueForSwap(engine, heal);
  await engine.docker("update", "--restart=no", NAME);
  await site.crash();
  const { Id } = await site.inspect();
  proxy.before(/^POST \/containers\/\w+\/(stop|rename)/, () => engine.docker("start", NAME));

  expect(await heal.pass()).toMatchObject({ code: 1, actions: ["web emergency failed", "web restore done"] });

  expect(await site.containers()).toEqual([`${NAME} running`]);
  expect(await site.inspect()).toMatchObject({ Id });
});

test("an undoing that fails is not taken for an operator's stop, and the next pass completes it", async ({
  engine,
  heal,
  proxy,
  receiver,
}) => {
  const site = await dueForSwap(engine, heal);
  proxy.fail("forbid", /\/rename|\/start/);

  expect(await heal.pass()).toMatchObject(NOT_UNDONE);
  expect(receiver.events()).toEqual(["escalated web"]);

  proxy.recover();
  expect(await heal.pass()).toMatchObject({ code: 1, actions: ["web restore done"] });
  expect(await site.containers()).toEqual([`${NAME} running`]);
});

test("an original that the engine will not start again is not tried in every pass", async ({
  engine,
  heal,
  proxy,
}) => {
  const site = await dueForSwap(engine, heal);
  const squat = ["run", "--detach", `--publish=${engine.address}:${site.port}:8080`, APP_IMAGE];
  proxy.before(/\/start/, () => engine.docker(...squat, "sleep", "1000"));

  expect(await heal.pass()).toMatchObject(NOT_UNDONE);

  expect(await heal.pass()).toMatchObject({ code: 1, actions: [] });
  expect(await site.containers()).toEqual([`${NAME} exited`]);
});
