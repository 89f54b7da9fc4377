import { type CheckOptions, type CheckTools, runDirectCheck } from "../../src/checks/run.ts";
import type { DirectCheck } from "../../src/model/check.ts";
import type { Container } from "../../src/model/container.ts";
import type { ProbeResult } from "../../src/model/diagnosis.ts";
import { containerOf } from "./facts.ts";

/** Tools for which every container's own address is loopback. */
export function toolsOf(inventory: Partial<CheckTools["inventory"]> = {}, nowMs = Date.now): CheckTools {
  return {
    inventory: {
      reach: async () => ({ ips: ["127.0.0.1"] }),
      logLines: async () => [],
      exec: () => Promise.reject(new Error("This test runs no command.")),
      ...inventory,
    },
    scrub: (text) => text,
    clock: { nowMs },
  };
}

let runs = 0;

/** Checks remember things by a container's run, so each test takes a new one. */
export function freshContainer(overrides: Partial<Container> = {}): Container {
  return containerOf({ run: `run ${runs++}`, startedAtMs: 0, ...overrides });
}

export function probe(
  check: Partial<DirectCheck>,
  { container = freshContainer(), tools = toolsOf(), options = {} as CheckOptions } = {},
): Promise<ProbeResult> {
  const whole = { path: "/", headers: {}, timeoutMs: 10_000, ...check } as DirectCheck;
  return runDirectCheck(whole, container, tools, options);
}
