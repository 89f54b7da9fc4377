import { isatty } from "node:tty";
import { ClosedFile } from "../config/closed-file.ts";
import { runsOnSchedule } from "../incident/quiet.ts";
import type { HealError } from "../model/error.ts";
import type { StateDirectory } from "../store/directory.ts";
import { stateIfUsable } from "./setting.ts";

/**
 * Whether a policy that this run cannot load should wake a person. A shell may lack the variables of the scheduled
 * passes, and a user their rights. If the policy is invalid for those passes too, they say so.
 */
export function isWorthAnAlarm(invalid: HealError, directory: StateDirectory): boolean {
  const [byHand, isClosed] = [isatty(0), invalid instanceof ClosedFile];
  if (byHand && isClosed) return false;
  const state = byHand || isClosed ? stateIfUsable(directory) : undefined;
  return !state || !runsOnSchedule("watch", state, Date.now());
}
