import { describeHolder } from "../model/claim.ts";
import type { Service } from "../model/policy.ts";
import type { ServiceReport } from "../model/report.ts";
import { listed } from "../model/text.ts";
import { stopsDeploy, TRIAL_WORDS, type TrialReport } from "../model/trial.ts";
import { claimForDeploy } from "./deploy-claim.ts";
import type { Loop, LoopResult, Run } from "./run.ts";
import { notMade } from "./trial-run.ts";
import { makeTrials } from "./trials.ts";
import { notice } from "./troubles.ts";

type Trials = Map<string, TrialReport>;

/** The trials before a deploy command, for the services in its scope that allow one. */
export async function trialsBefore(
  run: Run,
  inScope: (name: string) => boolean,
  command: string[],
): Promise<Trials> {
  const { policy, progress } = run.ports;
  const allows = ({ allow }: Pick<Service, "allow">): boolean =>
    allow.some(({ action }) => action === "trial");
  if (![...policy.services, ...policy.projects].some(allows)) return new Map();
  const trials = await makeTrials(run, (service) => inScope(service.name) && allows(service), { command });
  for (const [name, { outcome, reason }] of trials) progress(`${name}: ${TRIAL_WORDS[outcome]}: ${reason}`);
  return trials;
}

/** The result of a deploy that a trial has stopped, of which a person gets one notice. Unset where none has. */
export async function stoppedByTrial(
  { ports, records }: Run,
  trials: Trials,
): Promise<LoopResult | undefined> {
  const stopping = [...trials].filter(([, trial]) => stopsDeploy(trial));
  if (stopping.length === 0) return undefined;
  const names = stopping.map(([name]) => name);
  const isSure = stopping.every(([, { outcome }]) => outcome === "failed");
  const failures = stopping.map(
    ([name, { image, reason }]) =>
      `The next release of ${name}${image ? `, ${image},` : ""} did not pass its trial: ${reason}.`,
  );
  const text = [
    `${failures.join(" ")} The deploy command was not run, and the live containers were not touched.`,
    `Next: ${isSure ? "mend the release" : `heal status ${names[0]}`}, then deploy again. A plain \`docker compose up\` would still deploy this release.`,
  ].join("\n");
  await records.write((change) => notice(ports, change, text, names.length === 1 ? names[0] : undefined));
  return {
    services: [...trials]
      .filter(([, { outcome }]) => outcome !== "not-needed")
      .map(([name, trial]) => reportOf(name, trial)),
    stop: isSure ? "needs-human" : "unverified",
    reason: `the deploy command was not run, since ${listed(names)} did not pass ${names.length > 1 ? "their trials" : "its trial"}`,
  };
}

/** `heal trial`. It is a deploy's check, and no run of any schedule. */
export function trialLoop(name: string, image: string | undefined, waitMs: number): Loop {
  const body = async (run: Run): Promise<LoopResult> => {
    const { rival } = await claimForDeploy(run, [name], false, waitMs);
    const trials = rival ? undefined : await makeTrials(run, (service) => service.name === name, { image });
    const trial =
      trials?.get(name) ??
      notMade(rival ? `it is claimed by ${describeHolder(rival)}` : "no container of it runs");
    const isOpen = trial.outcome === "not-made" || trial.outcome === "unknown";
    const stop = trial.outcome === "failed" ? "needs-human" : isOpen ? "unverified" : "goal-met";
    return { services: [reportOf(name, trial)], stop, partial: true };
  };
  return { name: "post-deploy", concurrent: true, body };
}

/** `held`: heal has left the service as it was, and gives no verdict on it. */
function reportOf(name: string, trial: TrialReport): ServiceReport {
  return { name, state: "held", reason: "nothing was deployed, and it is as it was", actions: [], trial };
}
