import type { CheckOptions } from "../checks/run.ts";
import type { Gate, GateSetting } from "../gate/gate.ts";
import type { Rulebook } from "../learn/rulebook.ts";
import type { Leases } from "../model/claim.ts";
import type { Container } from "../model/container.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import type { Look } from "../model/history.ts";
import type { Log } from "../model/log.ts";
import type { HttpCheck, Policy, Service } from "../model/policy.ts";
import type { Scrub } from "../model/secrets.ts";
import type { StateStore } from "../model/state.ts";
import type { Notifier } from "../notify/notifier.ts";
import type { ReleaseTools } from "../releases/tools.ts";
import type { StateDirectory } from "../store/directory.ts";

/** What it takes to tell a person. It works without a valid policy and without an engine. */
export interface Messenger {
  store: StateStore;
  notifier: Notifier;
  remindAfterMs: number;
  /** A person started this at a terminal, so it says nothing of the loop's schedule. */
  byHand: boolean;
  isDaemon?: boolean;
}

export interface Checks {
  /** Every check but the pages. */
  run(
    service: Pick<Service, "http" | "direct">,
    containers: Container[],
    options?: CheckOptions,
  ): Promise<ProbeResult[]>;
  /** A URL's request at a container's own address, on these ports or else on each that it listens on. */
  directly(check: HttpCheck, container: Container, ports?: number[]): Promise<ProbeResult[]>;
  /** Whether the server at a URL leaves unanswered even what it would refuse by itself. */
  isSilent(check: HttpCheck): Promise<boolean>;
}

/** The world outside, as the command line or the simulation wires it. Nothing in it changes the host but a gate. */
export interface Ports extends Messenger, Omit<ReleaseTools, "signal"> {
  policy: Policy;
  directory: StateDirectory;
  leases: Leases;
  checks: Checks;
  rulebook: Pick<Rulebook, "all" | "active">;
  /** Unset in a dry run, which therefore cannot change anything. */
  openGate?(setting: GateSetting): Gate;
  /** Hears how the deploy command ended, with its output. */
  onDeployEnd?: GateSetting["onDeployEnd"];
  log: Log;
  scrub: Scrub;
  /** Says what is happening, for whoever is waiting for the run. */
  progress(text: string): void;
  /** Feeds the outage history. It only buffers, and never throws. */
  recordLooks(looks: Look[]): void;
  /** Gives the reason if it failed. */
  ping(url: string): Promise<string | undefined>;
  /** The state's folder, if its disk is full. */
  fullDisk(): string | undefined;
  /** Ids of heal's own container. */
  ownIds: string[];
  /** No loop could have run before this. */
  awakeSinceMs: number;
  /** The daemon kept this policy because the file has become invalid. */
  policyIsStale?: boolean;
}
