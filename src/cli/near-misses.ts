import { nearest } from "../config/nearest.ts";

const CHECK =
  "`heal --dry-run`, which checks every service and changes nothing, or `heal doctor`, which checks heal itself";

/** What people type who know other tools, and what heal calls it. */
const MEANT: [typed: string[], meant: string][] = [
  [["check", "checks", "test", "verify", "probe", "plan", "dry-run", "dryrun"], CHECK],
  [["validate", "lint", "config", "configtest", "diagnose", "selftest"], "`heal doctor`"],
  [
    ["ps", "ls", "list", "show", "info", "state", "health", "summary", "services", "incidents"],
    "`heal status`",
  ],
  [["history", "outages", "availability", "downtime", "sla", "stats"], "`heal uptime`"],
  [["logs", "events", "audit", "tail"], "`heal log`"],
  [["dashboard", "ui", "serve"], "`heal board`"],
  [["metrics"], "`heal status --prometheus`"],
  [["start", "up", "monitor"], "`heal daemon`"],
  [["run", "once", "fix", "repair", "restart"], "`heal watch`, which repairs what is broken"],
  [["stop", "disable", "maintenance", "unmonitor"], "`heal pause --for 30m`"],
  [["unpause", "enable", "continue"], "`heal resume`"],
  [["silence", "mute", "snooze", "acknowledge"], "`heal ack SERVICE`"],
  [["why", "describe", "inspect"], "`heal explain SERVICE`"],
  [["revert", "undo"], "`heal rollback SERVICE`"],
  [["accept", "approve"], "`heal releases accept SERVICE`"],
  [["versions", "images"], "`heal releases`"],
  [["digest"], "`heal report`"],
  [["search"], "`heal recall TEXT`"],
  [["setup"], "`heal init`"],
  [["version"], "`heal --version`"],
];

/** The cure for a word that is no command. */
export function nearMissCure(word: string, commands: string[]): string {
  const known = MEANT.find(([typed]) => typed.includes(word.toLowerCase()))?.[1];
  const slip = nearest(word, commands);
  const otherWord = MEANT.find(([typed]) =>
    nearest(
      word,
      typed.filter(({ length }) => length > 4),
    ),
  )?.[1];
  const meant = known ?? (slip ? `\`heal ${slip}\`` : otherWord);
  return meant
    ? `Did you mean ${meant}?`
    : "For one service, run `heal status SERVICE`. Run `heal --help` for the commands.";
}
