import { existsSync, lstatSync, readFileSync, realpathSync, statSync } from "node:fs";
import { shellWord } from "../../config/shell-word.ts";
import type { VariablesFile } from "../../config/variables-file.ts";
import { statusOf } from "../../incident/status.ts";
import { listed } from "../../model/text.ts";
import { formatSpan, MINUTE } from "../../model/time.ts";
import { below, CRON_FILE, type Paths, pathsIn, UNIT_FOLDER } from "../../setup/install/plan.ts";
import { DAEMON_UNIT, enablingLink, unitsToEnable } from "../../setup/install/systemd.ts";
import { faultsOf, lackingVariables } from "../../setup/install/variables.ts";
import { tolerating } from "../../store/directory-errors.ts";
import { readHolder } from "../../store/lock.ts";
import type { Setting } from "../setting.ts";
import { stateIfUsable } from "../setting.ts";
import { advice, type Finding, fine, problem } from "./finding.ts";

/** One way in which the watchdog is scheduled. */
interface Installed {
  file: string;
  text: string;
  /** Unset for a file that a person wrote. */
  paths?: Paths;
  /** The command that writes it. */
  command: string;
  /** Its units that are not enabled. */
  disabled: string[];
  active: boolean;
  writtenAtMs: number;
}

interface TimerFacts {
  installed: Installed[];
  setting: Setting;
  variables: VariablesFile;
  root?: string;
  nowMs: number;
}

const FIRST_RUN_MS = 5 * MINUTE;
const WAYS = [
  {
    file: `${UNIT_FOLDER}/${DAEMON_UNIT}`,
    command: "heal install systemd --daemon",
    units: unitsToEnable(true),
  },
  { file: `${UNIT_FOLDER}/heal-watch.service`, command: "heal install systemd", units: unitsToEnable(false) },
  { file: CRON_FILE, command: "heal install cron", units: [] },
];

/** The ways that are in use, or else all that are there: units that were switched off on purpose stay behind. */
export function findInstalled(root: string | undefined): Installed[] {
  const unseen = ["ENOENT", "ENOTDIR", "EACCES"];
  const found = WAYS.flatMap(({ command, units, ...way }): Installed[] => {
    const file = below(root, way.file);
    const text = tolerating(unseen, () => readFileSync(file, "utf8"));
    if (text === undefined) return [];
    const disabled = units.filter(
      (unit) => !tolerating(unseen, () => lstatSync(below(root, enablingLink(unit)))),
    );
    const active = !disabled.includes(units[0] ?? "");
    return [
      { file, text, paths: pathsIn(text), command, disabled, active, writtenAtMs: statSync(file).mtimeMs },
    ];
  });
  return found.some(({ active }) => active) ? found.filter(({ active }) => active) : found;
}

export function checkTimers(facts: TimerFacts): Finding[] {
  const { installed, setting, variables } = facts;
  if (installed.length === 0) {
    const none = advice(
      "No timer, service or cron file of heal's was found.",
      "Unless something else runs heal, such as a container, run: heal install systemd (or cron)",
    );
    return [none, ...checkLoops(facts)];
  }
  const carried = installed.flatMap(({ text }) =>
    [...text.matchAll(/\b([A-Z_]+)=/g)].map(([, name = ""]) => name),
  );
  const ours = installed.some(({ paths }) => paths);
  const lacking = setting.policy && ours ? lackingVariables(setting.policy, variables, carried) : [];
  return [
    ...installed.flatMap((each) => checkInstalled(each, facts)),
    ...lacking.map(({ text, cure }) => problem(text, cure)),
    ...faultsOf(variables).map(({ text, cure }) => advice(text, cure)),
    ...checkLoops(facts),
  ];
}

function checkInstalled(installed: Installed, { setting, root }: TimerFacts): Finding[] {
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
  const here = realPath(setting.directory.root);
  if (paths && ![paths.state, below(root, paths.state)].some((path) => realPath(path) === here)) {
    findings.push(
      problem(
        `${file} uses the state in ${paths.state} and this shell ${here}, so they share no lock.`,
        `Name one \`state_dir\` in the policy, or pass --state-dir ${shellWord(paths.state)}`,
      ),
    );
  }
  if (paths?.policy && setting.policy && realPath(paths.policy) !== realPath(setting.policy.file ?? "/")) {
    const cure = `Check that one with: heal doctor --policy ${shellWord(paths.policy)}`;
    findings.push(advice(`${file} uses another policy, ${paths.policy}.`, cure));
  }
  const limitMs = Number(/^TimeoutStartSec=(\d+)min$/m.exec(text)?.[1]) * MINUTE;
  if (setting.policy && limitMs <= setting.policy.limits.runMs)
    findings.push(problem(`${file} ends a run after ${formatSpan(limitMs)}, before limits.run does.`, again));
  return findings.length > 0 ? findings : [fine(`${file} is installed.`)];
}

function checkLoops({ installed, setting, nowMs }: TimerFacts): Finding[] {
  const state = stateIfUsable(setting.directory);
  if (!state) return [];
  const { loops } = statusOf(state, setting.policy, readHolder(setting.directory)?.loop, nowMs);
  const look = "See why with: journalctl -u 'heal-*' -u cron -n 50";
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
