import type { History, Setting } from "./history.ts";

const USUAL = {
  allow: ["start", "restart", "rollback", "emergency"],
  checks: "http",
  restart: "no",
  attempts: 1,
  perHour: 4,
  stopExitCode: 1,
  stopDelayMs: 5,
};

/** Plain settings, but for those given. */
export function settingWith({
  web,
  db,
  ...rest
}: {
  web?: object;
  db?: object;
  [key: string]: unknown;
} = {}) {
  const host = { webNeedsDb: false, parallel: 8, hostPerHour: 60, dropsRestarts: true };
  return { web: { ...USUAL, ...web }, db: { ...USUAL, ...db }, ...host, ...rest } as Setting;
}

/** A history with plain settings, but for those given for `web`. */
export function historyOf(web: object, ...steps: [step: object, waitMs: number][]) {
  return { setting: settingWith({ web }), steps } as History;
}
