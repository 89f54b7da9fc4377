import { existsSync } from "node:fs";
import { shellWord } from "../../config/shell-word.ts";
import { SYSTEM_STATE_DIR } from "../../config/state-dir.ts";
import type { Policy } from "../../model/policy.ts";
import { listed } from "../../model/text.ts";
import { below, CRON_FILE, type Paths } from "./plan.ts";
import { enablingLink, unitsToEnable } from "./systemd.ts";
import type { Warning } from "./variables.ts";

export type Way = "timers" | "daemon" | "cron";

/** What would surprise a person later about an installation that works. */
export function surprisesOf(way: Way, policy: Policy, paths: Paths, root: string | undefined): Warning[] {
  return [
    way === "cron" ? undefined : confinedRemedies(way, policy),
    privateLock(policy, paths),
    passingProgram(paths),
    ...otherWays(way, root),
  ].filter((warning) => warning !== undefined);
}

function confinedRemedies(way: Way, { services }: Policy): Warning | undefined {
  const names = services.flatMap(({ name, remedies }) =>
    [...remedies].filter(([, { where }]) => where === "host").map(([remedy]) => `${remedy} (${name})`),
  );
  if (names.length === 0) return undefined;
  return {
    text: `Remedies on the host cannot write to /usr, /boot, /etc, /sys or /proc/sys under these units: ${listed(names)}.`,
    cure: `If one has to, add ReadWritePaths= with: systemctl edit heal-${way === "daemon" ? "daemon" : "watch"}.service`,
  };
}

function privateLock(policy: Policy, { state }: Paths): Warning | undefined {
  if (state === (policy.stateDir ?? SYSTEM_STATE_DIR)) return undefined;
  return {
    text: `A heal that is not told of ${state}, as in CI, would use another lock.`,
    cure: "Name it as `state_dir` in the policy.",
  };
}

function passingProgram({ node, heal }: Paths): Warning | undefined {
  const passing = [node, heal].find((path) => /\/(_npx|\.nvm|fnm_multishells)\//.test(path));
  if (!passing) return undefined;
  return {
    text: `${passing} goes away with a cleaned cache or a removed Node version, and heal could not report that.`,
    cure: "Install Node and heal for the whole system, then run this again.",
  };
}

function otherWays(way: Way, root: string | undefined): (Warning | undefined)[] {
  const wanted = way === "cron" ? [] : unitsToEnable(way === "daemon");
  const units = [...new Set([...unitsToEnable(false), ...unitsToEnable(true)])].filter(
    (unit) => !wanted.includes(unit) && existsSync(below(root, enablingLink(unit))),
  );
  const cron = below(root, CRON_FILE);
  const twice = (what: string, cure: string): Warning => ({
    text: `heal is also run by ${what}, which is safe but does the work twice.`,
    cure: `Run: ${cure}`,
  });
  return [
    units.length > 0 ? twice(listed(units), `systemctl disable --now ${units.join(" ")}`) : undefined,
    way !== "cron" && existsSync(cron) ? twice(cron, `rm ${shellWord(cron)}`) : undefined,
  ];
}
