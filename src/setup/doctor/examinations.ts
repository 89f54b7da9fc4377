import { checkBrowser } from "./browser.ts";
import { checkChannels } from "./channels.ts";
import { checkChecks } from "./checks.ts";
import { checkEngine, checkReleases } from "./engine.ts";
import { checkGate, checkRecursionGuard } from "./fence.ts";
import { type Finding, problemFrom } from "./finding.ts";
import { checkHangs } from "./hangs.ts";
import { checkMemoryRules } from "./memory.ts";
import { checkPolicy } from "./policy.ts";
import { checkProtection } from "./protection.ts";
import { checkRollbackRisks } from "./rollback-risks.ts";
import type { Setup } from "./setup.ts";
import { checkAudit, checkState } from "./state.ts";
import { checkTimers } from "./timers.ts";

export type Line = Finding & { check: string };

type Examination = [name: string, run: (setup: Setup) => Finding[] | Promise<Finding[]>];

/** In the order in which they are printed. None may change a container or the state, or take a lock. */
const EXAMINATIONS: Examination[] = [
  ["policy", ({ policy, invalid, clock }) => checkPolicy(policy, invalid, clock.nowMs())],
  ["engine", ({ openEngine, policy }) => checkEngine(openEngine(), policy)],
  ["memory", ({ openEngine, policy }) => (policy ? checkMemoryRules(openEngine, policy) : [])],
  ["checks", ({ openEngine, policy, clock }) => (policy ? checkChecks(openEngine(), policy, clock) : [])],
  ["hangs", ({ openEngine, policy }) => (policy ? checkHangs(openEngine, policy) : [])],
  ["state", ({ directory, readState }) => checkState(directory, readState)],
  ["audit", ({ directory }) => checkAudit(directory)],
  ["browser", ({ policy }) => (policy ? checkBrowser(policy) : [])],
  ["timers", checkTimers],
  [
    "known-good",
    ({ openEngine, policy, directory }) => (policy ? checkReleases(openEngine, policy, directory) : []),
  ],
  ["rollback", checkRollbackRisks],
  ["fence", ({ policy, clock }) => checkGate(policy, clock)],
  ["recursion", ({ command }) => checkRecursionGuard(command)],
  ["channels", (setup) => (setup.policy ? checkChannels(setup.policy, setup) : [])],
  ["protection", checkProtection],
];

export async function examine(setup: Setup): Promise<Line[]> {
  const lines = EXAMINATIONS.map(async ([check, run]): Promise<Line[]> => {
    try {
      return (await run(setup)).map((finding) => ({ check, ...finding }));
    } catch (error) {
      // One examination that cannot be made must not hide the others.
      return [{ check, ...problemFrom(error) }];
    }
  });
  return (await Promise.all(lines)).flat();
}
