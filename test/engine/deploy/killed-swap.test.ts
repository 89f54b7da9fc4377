import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { killAtWrite } from "../../support/release-kill.ts";
import { NAME, Site } from "../../support/release-site.ts";

const SWAP_WRITES = ["create", "connect", "update", "stop", "rename", "rename", "start"];
const UNDO_WRITES = ["stop", "remove", "rename", "update", "start"];
const networks = { front: [], back: [] };
const SHORT_SETTLE_MS = 1000;

// scenarios/cut-short.test.ts tries every write on the model engine.
test.for([
  { tool: "Compose", points: [1, 5] },
  { tool: "docker run", points: [9] },
] as const)(
  "killed in a swap or its undoing, the next pass restores the original ($tool)",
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
