import type { Finished } from "./process.ts";

export interface ServiceReport {
  name: string;
  state: string;
  reason: string;
  actions: { action: string; outcome: string }[];
}

/** A loop's --json output, arranged for `toMatchObject`. */
export interface Pass extends Finished {
  report: { loop: string; dry_run: boolean; stop: string; services: ServiceReport[] };
  stop: string;
  /** By service. */
  states: Record<string, string>;
  reasons: Record<string, string>;
  /** Of all services, each as "web restart done". */
  actions: string[];
}

export function parsePass(run: Finished): Pass {
  if (!run.stdout.startsWith("{"))
    throw new Error(`heal printed no report (exit ${run.code}):\n${run.stderr}`);
  const report: Pass["report"] = JSON.parse(run.stdout);
  return { ...run, ...arrange(report) };
}

export function arrange(report: Pass["report"]): Omit<Pass, keyof Finished> {
  const { services, stop } = report;
  return {
    report,
    stop,
    states: Object.fromEntries(services.map(({ name, state }) => [name, state])),
    reasons: Object.fromEntries(services.map(({ name, reason }) => [name, reason])),
    actions: services.flatMap(({ name, actions }) =>
      actions.map(({ action, outcome }) => `${name} ${action} ${outcome}`),
    ),
  };
}
