import { describe, expect, test } from "vitest";
import { atFirst, containers, DRY_RUN, forbid, killAtWrite, POST_DEPLOY, run, texts, WATCH } from "./runs.ts";
import { NO_SWAPS, Scenario } from "./scenario.ts";

const SWAP_WRITES = ["create", "update", "stop", "rename", "rename", "start"];
const UNDO_WRITES = ["stop", "remove", "rename", "update", "start"];
const UNDONE = { code: 1, actions: ["web emergency failed", "web restore done"] };
const NOT_UNDONE = { code: 1, actions: ["web emergency failed", "web restore failed"] };

/** A bad release runs, and a known-good one is on record. */
async function dueForSwap() {
  const host = await Scenario.begin({ web: { allow: ["rollback", "emergency"], restart: "always" } });
  const good = host.world.front("web").program;
  await host.composeUp("sick");
  await host.wait(5000);
  const breakKnownGood = () => Object.assign(good, { quality: "sick" });
  return { host, engine: host.world.engine, original: host.world.front("web"), breakKnownGood };
}

describe("a swap that is killed", () => {
  test.each([...[...SWAP_WRITES, ...UNDO_WRITES].entries()])(
    "at write %i (%s) is undone by the next pass",
    async (point, verb) => {
      const { host, original, breakKnownGood } = await dueForSwap();
      breakKnownGood();
      expect(await killAtWrite(host, point)).toBe(verb);

      // A swap that was cut short before its stand-in ran has had no fair try, and gets it now.
      const retried = point < SWAP_WRITES.length ? ["web emergency done", "web restore done"] : [];
      expect(await run(host)).toMatchObject({ code: 1, actions: ["web restore done", ...retried] });
      expect(containers(host)).toEqual(["web running"]);
      expect(host.world.front("web")).toMatchObject({ id: original.id, restartPolicy: { name: "always" } });
      expect(texts(host)).toEqual([expect.stringContaining("the original is restored")]);
    },
  );

  test("once the stand-in runs is verified by the next pass, and stays", async () => {
    const { host } = await dueForSwap();
    expect(await killAtWrite(host, SWAP_WRITES.length, POST_DEPLOY)).toBe("update");
    expect(await run(host, DRY_RUN)).toMatchObject({ code: 1, actions: ["web restore planned"] });

    expect(await run(host)).toMatchObject({ code: 4, states: { web: "emergency" } });
    expect(host.world.front("web").restartPolicy.name).toBe("always");
    expect(host.events()).toEqual(["escalated"]);
  });
});

describe("a swap that meets trouble", () => {
  test("never touches the original when creation fails, and tells a person", async () => {
    const { host, original } = await dueForSwap();
    expect(await run(host, WATCH, forbid("create"))).toMatchObject(UNDONE);
    expect(host.world.front("web")).toMatchObject({ id: original.id, status: "running", starts: 1 });
    expect(host.events()).toEqual(["escalated"]);
  });

  test.each(["create", "update"])("does not undo an operator's stop at its `%s`", async (verb) => {
    const { host, breakKnownGood } = await dueForSwap();
    breakKnownGood();
    const stop = () => {
      host.do({ do: "stop", service: "web" });
      return host.world.clock.sleep(50);
    };
    await run(host, WATCH, atFirst(verb, stop));
    expect(containers(host)).toEqual(["web exited"]);
    expect(host.world.front("web").restartPolicy.name).toBe("always");
  });

  test("does not stop an original that was down, and is started after its last look", async () => {
    const { host, engine, original } = await dueForSwap();
    engine.setRestartPolicy(original, { name: "no", maxRetries: 0 });
    await host.crash();
    const start = () => engine.start(original);
    expect(await run(host, WATCH, atFirst("rename", start))).toMatchObject(UNDONE);
    expect(containers(host)).toEqual(["web running"]);
    expect(host.world.front("web")).toMatchObject({ id: original.id, starts: 2 });
  });

  test("does not take its failed undoing for an operator's stop, and the next pass completes it", async () => {
    const { host } = await dueForSwap();
    expect(await run(host, WATCH, forbid("rename", "start"))).toMatchObject(NOT_UNDONE);
    expect(host.events()).toEqual(["escalated"]);

    expect(await run(host)).toMatchObject({ code: 1, actions: ["web restore done"] });
    expect(containers(host)).toEqual(["web running"]);
  });

  test("does not try in every pass an original that the engine will not start again", async () => {
    const { host, engine } = await dueForSwap();
    engine.startError = "port is already allocated";
    expect(await run(host)).toMatchObject(NOT_UNDONE);

    expect(await run(host)).toMatchObject({ code: 1, actions: [] });
    expect(containers(host)).toEqual(["web exited"]);
  });

  test("starts neither the stand-in nor the original beside a writer that has come meanwhile", async () => {
    const { host, engine, original } = await dueForSwap();
    const { mounts, program, restartPolicy } = original;
    const restore = () =>
      engine.start(engine.create({ name: "restore", labels: {}, mounts, program, restartPolicy }));
    const intrude = atFirst("rename", restore);
    const verbs = [];

    const pass = await run(
      host,
      POST_DEPLOY,
      (write, heal) => verbs.push(write.verb) && intrude(write, heal),
    );

    expect([pass.code, containers(host)]).toEqual([1, ["web exited"]]);
    expect(verbs).not.toContain("start");
    expect(texts(host).join()).toContain("restore now writes its data");

    engine.stop(engine.get("restore"), () => engine.remove(engine.get("restore")));
    expect(await run(host)).toMatchObject({ actions: ["web restore done"] });
    expect(containers(host)).toEqual(["web running"]);
  });
});

describe("a restart that heal does not live to see", () => {
  test("never refills the budget", async () => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS, attempts: 2 }, dropsRestarts: false });
    await host.sicken("incurable");
    const verbs = [];
    const codes = [];
    while (codes.at(-1) !== 1 && codes.length < 20) {
      const pass = await run(host, { ...WATCH, dies: { write: 1, calls: 0 } }, ({ verb }) =>
        verbs.push(verb),
      );
      codes.push(pass?.code);
    }
    expect([codes.at(-1), verbs]).toEqual([1, ["restart", "restart"]]);
    expect(host.events()).toContain("escalated");
  });

  test("is not taken for an operator's stop where the engine broke it off", async () => {
    const host = await Scenario.begin({ web: { allow: NO_SWAPS, attempts: 2 } });
    await host.sicken("curable");
    await run(host, { ...WATCH, dies: { write: 1, calls: 0 } });
    await host.wait(300);
    expect(containers(host)).toEqual(["web exited"]);

    expect(await run(host)).toMatchObject({
      code: 0,
      states: { web: "healed" },
      actions: ["web start done"],
    });
  });
});
