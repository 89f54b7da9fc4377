import { HealError } from "../model/error.ts";
import type { Policy } from "../model/policy.ts";
import { listed } from "../model/text.ts";
import { SECOND } from "../model/time.ts";
import { LONGEST_TIMER_MS, parseDuration } from "./duration.ts";

/** A policy file says these things in its own way. */
const REPLACED_BY_A_POLICY = /^(AUTOHEAL_[A-Z_]+|WEBHOOK_URL|APPRISE_URL)$/;

/** Applies autoheal's variables, but for those of its messages and its socket, to the embedded policy. */
export function withAutohealSettings(policy: Policy, env: NodeJS.ProcessEnv): Policy {
  const askedMs = spanIn(env, "AUTOHEAL_INTERVAL");
  const intervalMs = askedMs === undefined ? undefined : Math.max(askedMs, SECOND);
  const curlMs = spanIn(env, "CURL_TIMEOUT");
  return {
    ...policy,
    defaults: {
      ...policy.defaults,
      everyMs: intervalMs ?? policy.defaults.everyMs,
      stopTimeoutMs: spanIn(env, "AUTOHEAL_DEFAULT_STOP_TIMEOUT"),
    },
    optInLabel: env.AUTOHEAL_CONTAINER_LABEL || undefined,
    autoheal: {
      onlyRunning: switchIn(env, "AUTOHEAL_ONLY_MONITOR_RUNNING"),
      intervalMs,
      startPeriodMs: spanIn(env, "AUTOHEAL_START_PERIOD"),
      // To curl, 0 is no limit. The run's own still holds.
      engineTimeoutMs: curlMs === 0 ? policy.limits.runMs : curlMs,
    },
  };
}

/** What someone who comes from autoheal would expect from these variables, and does not get. */
export function unusedAutohealVariables({ file, secrets }: Policy, env: NodeJS.ProcessEnv): string[] {
  const isSet = (name: string): boolean => Boolean(env[name]);
  const isInPolicy = (name: string): boolean => secrets.some(({ mask }) => mask === `\${${name}}`);
  const replaced = Object.keys(env).filter(
    (name) => REPLACED_BY_A_POLICY.test(name) && isSet(name) && !isInPolicy(name),
  );
  // Other programs use WEBHOOK_URL too.
  const comesFromAutoheal = replaced.some((name) => name.startsWith("AUTOHEAL_"));
  return [
    isSet("POST_RESTART_SCRIPT") &&
      "POST_RESTART_SCRIPT is not run, since heal runs only what its policy allows. Make the script a `run` remedy in a policy file: see docs/autoheal.md.",
    file !== undefined &&
      comesFromAutoheal &&
      `autoheal's variables count only without a policy file, so ${file} applies and not ${listed(replaced.sort())}.`,
  ].filter((text) => text !== false);
}

/** autoheal's spans are seconds. It hands some to `sleep`, which also takes a unit. */
function spanIn(env: NodeJS.ProcessEnv, name: string): number | undefined {
  const text = env[name]?.trim();
  if (!text) return undefined;
  const ms = parseDuration(text) ?? parseDuration(`${text}s`);
  if (ms !== undefined && ms <= LONGEST_TIMER_MS) return ms;
  throw new HealError(
    "invalid-policy",
    `${name} is not a number of seconds, up to 24 days.`,
    `Write it like ${name}=30, or unset it.`,
  );
}

function switchIn(env: NodeJS.ProcessEnv, name: string): boolean {
  const text = env[name]?.trim() ?? "";
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  if (/^(false|no|off|0|)$/i.test(text)) return false;
  throw new HealError(
    "invalid-policy",
    `${name} is neither true nor false.`,
    `Write ${name}=true, or unset it.`,
  );
}
