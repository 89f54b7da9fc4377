import { hasGoneQuiet, keepsPace, runsOnSchedule } from "../../incident/quiet.ts";
import type { State } from "../../model/state.ts";
import { MINUTE } from "../../model/time.ts";
import { readDaemonSign } from "../../store/daemon-sign.ts";
import { DAEMON_UNIT } from "../install/systemd.ts";
import { advice, type Finding, fine } from "./finding.ts";
import type { Installed } from "./installed.ts";
import type { Setup } from "./setup.ts";

/** A host can have nothing wrong with it, and still nobody to repair it or to be told. */
export function checkProtection({ policy, installed, directory, stateIfUsable, clock }: Setup): Finding[] {
  if (!policy) return [];
  const nowMs = clock.nowMs();
  const findings: Finding[] = [];
  if (!isRun(installed, stateIfUsable(), readDaemonSign(directory, nowMs), nowMs)) {
    const text = `This host is not protected yet: nothing runs heal with the state in ${directory.root}.`;
    findings.push(
      advice(text, "Run as root, and then what it prints: heal install systemd --daemon (or: cron)"),
    );
  }
  if (policy.notify.length === 0)
    findings.push(advice("This host is not protected yet: no channel is set.", "Add one under `notify`."));
  return findings.length > 0 ? findings : [fine("heal runs by itself, and has a channel to call for help.")];
}

export function isRun(
  installed: Pick<Installed, "file" | "active">[],
  state: State | undefined,
  daemon: ReturnType<typeof readDaemonSign>,
  nowMs: number,
): boolean {
  if (daemon?.state === "running") return true;
  const watch = state?.loops.watch;
  if (watch && hasGoneQuiet("watch", watch, nowMs)) return false;
  if (installed.some(({ file, active }) => active && !file.endsWith(DAEMON_UNIT))) return true;
  if (!state || !watch || !runsOnSchedule("watch", state, nowMs)) return false;
  // A timer of the user's own shows in its passes. A few in a row, or those of a daemon that has ended, are none.
  const finishedAtMs = watch.finishedAtMs.filter((atMs) => !daemon || atMs > daemon.atMs + MINUTE);
  return (
    keepsPace({ ...watch, finishedAtMs }) && Math.max(...finishedAtMs) - Math.min(...finishedAtMs) >= MINUTE
  );
}
