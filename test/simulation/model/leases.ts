import type { Holder, Lease, Leases } from "../../../src/model/claim.ts";
import type { HealProcess } from "../heal-process.ts";
import type { World } from "../world.ts";

const nothing = () => undefined;
let opened = 0;

/** Leases are a model: the real ones need real processes, and have their own tests with them. */
export function modelLeases(world: World, heal: HealProcess): Leases {
  const { leases } = world;
  const isAlive = ({ dead, step }: HealProcess) =>
    !dead || (step.do === "heal deploy" && world.deploying.has(step.service));
  const open = (loop: string): Lease => {
    heal.disk.mayDie();
    const token = `lease-${++opened}`;
    leases.set(token, {
      run: heal,
      holder: { lease: token, loop, pid: heal.pid, startedAtMs: world.clock.nowMs() },
    });
    const release = () => void (heal.dead || leases.delete(token));
    return { token, owned: () => leases.has(token), extend: nothing, adopt: () => nothing, release };
  };
  const running = (): Holder[] =>
    [...leases.values()].filter(({ run }) => isAlive(run)).map(({ holder }) => holder);
  return {
    open,
    running,
    holder: (token) => leases.get(token)?.holder,
    openAlone(loop) {
      const rival = running().find((each) => each.loop === loop);
      if (rival) world.count("runs locked out");
      return rival ?? open(loop);
    },
    sweep: () =>
      heal.call(() =>
        [...leases].flatMap(([token, { run, holder }]) =>
          isAlive(run) || !leases.delete(token) ? [] : [{ cause: "dead" as const, holder }],
        ),
      ),
  };
}
