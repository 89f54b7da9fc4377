import type { Action, Outcome } from "../model/action.ts";
import type { Diagnosis, Failing, Fault, ProbeResult, ServiceHistory } from "../model/diagnosis.ts";
import type { PageResult } from "../model/page.ts";
import type { Policy } from "../model/policy.ts";
import type { Candidate, Swap, SwapAction } from "../model/release.ts";
import type { ActionReport, Condition } from "../model/report.ts";
import type { Rule } from "../model/rule.ts";
import type { Finding } from "../model/signal.ts";
import type { ServiceRecord, State } from "../model/state.ts";
import type { Assessment } from "./assessment.ts";
import type { MassFailure } from "./mass-failure.ts";
import type { Escalation } from "./plan.ts";
import type { Subject } from "./roster.ts";

/** How a loop goes about a service. Nothing else tells the loops apart. */
export interface Profile {
  /** The faults that it repairs and escalates. Unset: all. It only reports the others. */
  faults?: Fault[];
  fallback?: SwapAction;
  mostRepairs?: number;
  /** It checks a deploy: it judges the pages and waits for a verdict, where a pass leaves that to the next one. */
  awaitsVerdict?: boolean;
  /** When most services fail together, one is repaired first. */
  canary?: boolean;
  /** The deploy command, while it may still be run again. */
  redeploy?: string[];
  /** Why it escalates and does not repair. */
  refusal?: string;
  /** When the run must end. */
  endsAtMs?: number;
  /** A person has asked for this release. */
  goBack?: { to: string; by: string };
}

/** What is known of the release that runs, where heal may go back from it. */
export interface ReleaseFacts {
  id: string;
  knownGood: boolean;
  failedBefore: boolean;
  /** There is a known-good release, and this one has never passed. */
  unproven: boolean;
}

/** One look at one service. */
export interface Seen {
  subject: Subject;
  assessment: Assessment;
  diagnosis: Diagnosis;
  /** Its history with this look in it. */
  memory: ServiceHistory;
  probes: ProbeResult[];
  /** The request of a failed URL at the service's own address, where it stands behind a proxy. */
  direct?: ProbeResult;
  pages: PageResult[];
  release?: ReleaseFacts;
}

/** A fresh look at another service, which may be the cause. */
export interface Neighbour extends Seen {
  record: ServiceRecord;
  /** Its pause or maintenance window. */
  hold?: string;
  /** Some run is at work on it now. */
  busy: boolean;
}

/** What costs too much to find out at every look. `step` asks for each when it needs it. */
export interface Facts {
  /** Root causes first. */
  dependencies?: Neighbour[];
  proxy?: Neighbour | null;
  crowd?: MassFailure | null;
  rule?: Rule | null;
  swap?: Candidate & { conditions: Condition[] };
  /** For a message: the condensed log, and the dependents that fail now. */
  context?: { log?: string; failingDependents: string[] };
  /** The containers that came with the release that a swap took out, and whether heal may roll each back. */
  companions?: { name: string; goesBack: boolean }[];
}

export interface Observation extends Seen {
  /** Set by the slow pass: the step is about this, and not about the service's own checks. */
  finding?: Finding;
  /** Its pause or maintenance window. */
  hold?: string;
  /** The journal of its swap. */
  swap?: Swap;
  /** The services that depend on it or stand behind it, with their records. */
  dependents: Map<string, ServiceRecord>;
  policy: Policy;
  /** For the budgets and the lessons. */
  state: State;
  ownIds: string[];
  progress: Progress;
  facts: Facts;
}

/** What this run has done about the service so far. Unlike the incident, it ends with the run. */
export interface Progress {
  actions: ActionReport[];
  repairs: number;
  denials: number;
  /** What the first repair was for. */
  repairedFor?: string;
  cured?: boolean;
  /** When it last journalled an action, which is therefore no leftover of a run that died. */
  journalledAtMs?: number;
  /** The service gets `settle` from here on to pass. */
  verifyFromMs?: number;
  /** What it has been waiting on, and since when. */
  wait?: { on: string; sinceMs: number };
  /** The replicas that the latest try has yet to reach. */
  remaining?: { name: string; ids: string[]; failing: Failing };
  /** The steps of a swap and the clean-ups that it has tried. Each is tried once in a run. */
  tried: string[];
  /** How the swap that it began went. */
  swapped?: Outcome;
  /** It makes no further repair, and says this if the service still fails. */
  stop?: Escalation;
  /** An undoing that no message has told of yet. */
  untold?: string;
  undoFailed?: boolean;
  conditions?: Condition[];
}

export const NO_PROGRESS: Progress = { actions: [], repairs: 0, denials: 0, tried: [] };

/** What `step` wants done. Only the first action is performed: the next step decides on the rest. */
export interface Intent {
  name: string;
  actions: Action[];
  reason: string;
  /** Set for a repair: the diagnosis that it rests on. */
  failing?: Failing;
  /** It goes on with a try that has been paid for. */
  paid?: boolean;
}
