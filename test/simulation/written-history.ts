import type { History } from "./history.ts";

const USUAL = {
  allow: ["start", "restart", "rollback", "emergency"],
  checks: "http",
  restart: "no",
  attempts: 1,
  perHour: 4,
  stopExitCode: 1,
  stopDelayMs: 5,
};

/** A history with plain settings, but for those given for `web`. */
export function historyOf(web: object, ...steps: [step: object, waitMs: number][]) {
  const host = { webNeedsDb: false, parallel: 8, hostPerHour: 60, dropsRestarts: true };
  return { setting: { web: { ...USUAL, ...web }, db: USUAL, ...host }, steps } as History;
}
