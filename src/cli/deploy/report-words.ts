import { stripVTControlCharacters } from "node:util";
import type { DeployImages } from "../../model/history.ts";
import type { Iteration, LoopReport, ServiceReport, ServiceState } from "../../model/report.ts";
import { listed } from "../../model/text.ts";
import type { TrialReport } from "../../model/trial.ts";

export type Tone = "good" | "warn" | "bad" | "unsure";

export interface FailedCommand {
  /** Without its arguments, which may hold secrets. */
  command: string;
  failure: string;
  output: string;
}

/** What a report tells beyond the checks. */
export interface DeployDetails {
  images?: Map<string, DeployImages>;
  failedCommand?: FailedCommand;
}

interface Headline {
  tone: Tone;
  title: string;
  /** Holds service names, so it needs escaping. */
  meaning: string;
}

export const STATES: Record<ServiceState, [word: string, tone: Tone]> = {
  healthy: ["Passed", "good"],
  healed: ["Healed", "good"],
  starting: ["Starting", "unsure"],
  held: ["Held", "unsure"],
  degraded: ["Degraded", "warn"],
  failing: ["Failing", "bad"],
  emergency: ["Rolled back", "warn"],
  unknown: ["Not verified", "unsure"],
};

export const VERDICTS: Record<Iteration["verdict"], [word: string, tone: Tone]> = {
  pass: ["Passed", "good"],
  fail: ["Failed", "bad"],
  unknown: ["Not verified", "unsure"],
};

export const TRIALS: Record<TrialReport["outcome"], [word: string, tone: Tone]> = {
  passed: VERDICTS.pass,
  failed: VERDICTS.fail,
  unknown: VERDICTS.unknown,
  "not-needed": ["Not needed", "good"],
  "not-made": ["Not made", "unsure"],
  planned: ["Planned", "unsure"],
};

/** Goes by the exit code, so that the words never contradict the colour of the CI job. */
export function headlineOf(
  { services, dryRun, stop, command }: LoopReport,
  exitCode: number,
  { failedCommand }: DeployDetails,
): Headline {
  const named = (state: ServiceState): string =>
    listed(services.filter((service) => service.state === state).map(({ name }) => name));
  if (failedCommand && exitCode === 1) {
    const meaning =
      "The checks below are of what ran afterwards, which may be the old release or a part of the new one.";
    return { tone: "bad", title: "The deploy command failed", meaning };
  }
  const tried = trialHeadline(services, exitCode, command === "trial");
  if (tried) return tried;
  if (exitCode === 4) {
    return {
      tone: "warn",
      title: "Rolled back, so CI is red",
      meaning: `What was deployed is not serving: heal put a known-good release in place of ${named("emergency")}. Fix the release and deploy again.`,
    };
  }
  if (exitCode === 3) {
    const meaning = "A check could not be made, so nothing shows that this deploy works.";
    return { tone: "unsure", title: "Could not verify", meaning };
  }
  if (exitCode !== 0) {
    const failing = named("failing") || "the deploy";
    const meaning = dryRun
      ? "A dry run changes nothing."
      : `heal has stopped. A person needs to look at ${failing}.`;
    return { tone: "bad", title: "Failing", meaning };
  }
  if (named("healed")) {
    return { tone: "good", title: "Healed", meaning: `After repair, the checks of ${named("healed")} pass.` };
  }
  if (stop === "skipped" || !named("healthy")) {
    return { tone: "unsure", title: "Nothing was verified", meaning: "No check failed, and none passed." };
  }
  return {
    tone: "good",
    title: "Passed",
    meaning: `The checks of ${named("healthy")} pass, with no repair.`,
  };
}

function trialHeadline(services: ServiceReport[], exitCode: number, isAlone: boolean): Headline | undefined {
  const named = (outcome: TrialReport["outcome"]): string =>
    listed(services.filter(({ trial }) => trial?.outcome === outcome).map(({ name }) => name));
  if (named("failed")) {
    const meaning = `The next release of ${named("failed")} failed beside the live one, so nothing was deployed and no visitor met it. Fix the release and deploy again.`;
    return { tone: "warn", title: "The trial failed, so CI is red", meaning };
  }
  if (!isAlone || exitCode !== 0 || !named("passed")) return undefined;
  const meaning = `The next release of ${named("passed")} passed its checks beside the live one. Nothing was deployed.`;
  return { tone: "good", title: "The trial passed", meaning };
}

export function imagesNamed({ images }: DeployDetails, service: string): [caption: string, image: string][] {
  return Object.entries(images?.get(service) ?? {}).filter(([, image]) => image);
}

export function iterationTitle({ actions }: Iteration, index: number): string {
  if (actions.length > 0) return `After ${listed([...new Set(actions.map(({ action }) => action))])}`;
  return index === 0 ? "As deployed" : "Checked again";
}

export function repairCount(services: ServiceReport[]): string {
  const made = services
    .flatMap(({ actions }) => actions)
    .filter(({ outcome }) => /done|failed/.test(outcome));
  return `${made.length}`;
}

/** Foreign text with its lines kept, and nothing that could steer a terminal or reorder the words. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, "");
}
