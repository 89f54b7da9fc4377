import type { PageResult } from "./page.ts";
import type { Recipe } from "./release.ts";

/** The journal of a trial. It is written before the container is made, and dropped once that is gone. */
export interface TrialEntry {
  /** The container's name. */
  name: string;
  service: string;
  /** Of the run that watches it. */
  lease: string;
}

/** How a trial's container is made: by Compose, from a file on its standard input, or from the live one's recipe. */
export type TrialStart = { argv: string[]; input: string } | { recipe: Recipe; image: string };

export interface TrialReport {
  /** `unknown`: it failed, and so does the live container, which leaves the cause open. */
  outcome: "passed" | "failed" | "unknown" | "not-needed" | "not-made" | "planned";
  reason: string;
  image?: string;
  /** Each is compared with the live container's page. */
  pages?: PageResult[];
  /** Condensed and scrubbed. Set where it did not pass. */
  log?: string;
}

export function stopsDeploy(trial: TrialReport | undefined): boolean {
  return trial?.outcome === "failed" || trial?.outcome === "unknown";
}

export const TRIAL_WORDS: Record<TrialReport["outcome"], string> = {
  passed: "trial passed",
  failed: "trial failed",
  unknown: "trial not verified",
  "not-needed": "no trial is needed",
  "not-made": "no trial",
  planned: "trial",
};
