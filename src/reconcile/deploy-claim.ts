import { ancestorsOf, rosterOf, type Subject } from "../incident/roster.ts";
import { membersOf, realName } from "../incident/selection.ts";
import { describeHolder, type Holder } from "../model/claim.ts";
import type { State } from "../model/state.ts";
import type { Wanted } from "../store/claims.ts";
import { type Run, untimed } from "./run.ts";
import { takeOver } from "./takeover.ts";

const POLL_MS = 100;

export interface DeployClaim {
  /** Who kept it from being taken. */
  rival?: Holder;
  /** Leaves what the services depend on to the watchdog again. */
  dropDependencies(): Promise<void>;
}

/** Claims the named services, or with no names everything: all or none, waiting up to `waitMs` for other runs. */
export async function claimForDeploy(
  run: Run,
  names: string[],
  withDependencies: boolean,
  waitMs: number,
): Promise<DeployClaim> {
  const { ports, claims, records, signal } = run;
  const { clock, store } = ports;
  const wanted = claims ? await claimsFor(run, names, withDependencies) : [];
  const rivalIn = (state: State): Holder | undefined =>
    wanted.map((each) => claims?.rival(state, each)).find(Boolean);
  const attempt = async (): Promise<Holder | undefined> =>
    rivalIn(store.read()) ??
    records.write(({ state }) => {
      const rival = rivalIn(state);
      if (!rival) for (const each of wanted) claims?.take(state, each);
      return rival;
    });
  const untilMs = clock.nowMs() + waitMs;
  const waitOut = async (first: Holder): Promise<Holder | undefined> => {
    ports.progress(`Waiting for ${describeHolder(first)}, which is at work on the same services`);
    let rival: Holder | undefined = first;
    while (rival && clock.nowMs() < untilMs && !signal.aborted) {
      await clock.sleep(POLL_MS, signal);
      await takeOver(ports);
      rival = await attempt();
    }
    return rival;
  };

  const first = await attempt();
  const dependencies = wanted.flatMap(({ service }) =>
    service === undefined || names.includes(service) ? [] : [service],
  );
  return {
    rival: first && (await untimed(run, () => waitOut(first))),
    async dropDependencies(): Promise<void> {
      if (dependencies.length === 0) return;
      await records.write(({ state }) => {
        for (const name of dependencies) claims?.drop(state, name, true);
      });
    },
  };
}

async function claimsFor({ ports }: Run, names: string[], withDependencies: boolean): Promise<Wanted[]> {
  if (names.length === 0) return [{ containers: [], deploy: true }];
  const { listed } = await ports.reader.snapshot(() => []);
  const roster = new Map<string, Subject>(
    rosterOf(ports.policy, listed, ports.store.read()).map((each) => [each.service.name, each]),
  );
  const all = new Set([
    ...names,
    ...(withDependencies ? names.flatMap((name) => ancestorsOf(name, roster)) : []),
  ]);
  return [...all].map((service) => {
    const selector = roster.get(service)?.service.selector;
    return { service, containers: selector ? membersOf(selector, listed).map(realName) : [], deploy: true };
  });
}
