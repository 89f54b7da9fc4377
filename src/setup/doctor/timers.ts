import { existsSync, realpathSync, statSync } from "node:fs";
import { shellWord } from "../../config/shell-word.ts";
import { missingDaemonText } from "../../incident/staleness.ts";
import { statusOf } from "../../incident/status.ts";
import { listed } from "../../model/text.ts";
import { formatSpan, MINUTE } from "../../model/time.ts";
import { readDaemonSign } from "../../store/daemon-sign.ts";
import { tolerating } from "../../store/directory-errors.ts";
import { runningHolders } from "../../store/lease-record.ts";
import { below } from "../install/plan.ts";
import { faultsOf, lackingVariables } from "../install/variables.ts";
import { advice, type Finding, fine, problem } from "./finding.ts";
import type { Installed } from "./installed.ts";
import type { Setup } from "./setup.ts";

const FIRST_RUN_MS = 5 * MINUTE;

export function checkTimers(setup: Setup): Finding[] {
  const { installed, policy, variables } = setup;
  if (installed.length === 0) {
    const none = advice(
      "No timer, service or cron file of heal's was found.",
      "Unless something else runs heal, such as a container, run: heal install systemd (or cron)",
    );
    return [none, ...checkLoops(setup)];
  }
  const carried = installed.flatMap(({ text }) =>
    [...text.matchAll(/\b([A-Z_]+)=/g)].map(([, name = ""]) => name),
  );
  const ours = installed.some(({ paths }) => paths);
  const lacking = policy && ours ? lackingVariables(policy, variables, carried) : [];
  return [
    ...installed.flatMap((each) => checkInstalled(each, setup)),
    ...lacking.map(({ text, cure }) => problem(text, cure)),
    ...faultsOf(variables).map(({ text, cure }) => advice(text, cure)),
    ...checkLoops(setup),
  ];
}

function checkInstalled(installed: Installed, { policy, directory, root }: Setup): Finding[] {
  const { file, text, paths, command, disabled, active } = installed;
  const again = `Write it anew: ${command}`;
  const findings: Finding[] = [];
  if (disabled.length > 0) {
    const cure = `Run: systemctl enable --now ${disabled.join(" ")}`;
    findings.push((active ? advice : problem)(`Installed but not enabled: ${listed(disabled)}.`, cure));
  }
  for (const path of [paths?.node, paths?.heal, paths?.policy]) {
    if (path && isGone(path) && isGone(below(root, path)))
      findings.push(problem(`${file} needs ${path}, which is gone.`, again));
  }
  const here = realPath(directory.root);
  if (paths && ![paths.state, below(root, paths.state)].some((path) => realPath(path) === here)) {
    findings.push(
      problem(
        `${file} uses the state in ${paths.state} and this shell ${here}, so they share no lock.`,
        `Name one \`state_dir\` in the policy, or pass --state-dir ${shellWord(paths.state)}`,
      ),
    );
  }
  if (paths?.policy && policy && realPath(paths.policy) !== realPath(policy.file ?? "/")) {
    const cure = `Check that one with: heal doctor --policy ${shellWord(paths.policy)}`;
    findings.push(advice(`${file} uses another policy, ${paths.policy}.`, cure));
  }
  const limitMs = Number(/^TimeoutStartSec=(\d+)min$/m.exec(text)?.[1]) * MINUTE;
  if (policy && limitMs <= policy.limits.runMs)
    findings.push(problem(`${file} ends a run after ${formatSpan(limitMs)}, before limits.run does.`, again));
  return findings.length > 0 ? findings : [fine(`${file} is installed.`)];
}

function checkLoops({ installed, policy, directory, stateIfUsable, clock }: Setup): Finding[] {
  const nowMs = clock.nowMs();
  const state = stateIfUsable();
  if (!state) return [];
  const sign = readDaemonSign(directory, nowMs);
  const running = runningHolders(directory).map(({ loop }) => loop);
  const { loops, missingDaemon } = statusOf(state, policy, running, nowMs, sign);
  const look = "See why with: journalctl -u 'heal-*' -u cron -n 50";
  if (missingDaemon) return [problem(missingDaemonText(missingDaemon, nowMs), look)];
  const findings = loops.flatMap(({ name, finishedAtMs, quiet, failedSinceGood }) => {
    if (name === "post-deploy" || finishedAtMs === undefined) return [];
    const ago = `${formatSpan(nowMs - finishedAtMs)} ago`;
    if (quiet) return problem(`The ${name} loop has gone quiet: it last finished ${ago}.`, look);
    if (failedSinceGood > 0)
      return advice(`The last ${name} run, ${ago}, could not do its work.`, "Run: heal status");
    return fine(`The ${name} loop last finished ${ago}.`);
  });
  const since = installed.find(({ active }) => active)?.writtenAtMs;
  if (since === undefined || state.loops.watch || state.loops.daemon) return findings;
  return [
    ...findings,
    nowMs - since > FIRST_RUN_MS
      ? problem(`No pass has finished since heal was installed, ${formatSpan(nowMs - since)} ago.`, look)
      : advice("No pass has finished yet.", "Run this again in two minutes."),
  ];
}

/** A path that is closed to this user may still be there for root. */
function isGone(path: string): boolean {
  return tolerating(["EACCES"], () => !tolerating(["ENOENT", "ENOTDIR"], () => statSync(path))) ?? false;
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
