import type { Channel } from "./channel.ts";
import type { DirectCheck } from "./check.ts";
import type { JobPolicy } from "./job.ts";
import type { PageCheck } from "./page.ts";
import type { RecallPolicy } from "./recall.ts";
import type { MemoryWatch, Signal } from "./signal.ts";

export type Selector =
  | { kind: "compose"; project: string; service: string }
  | { kind: "container"; name: string }
  | { kind: "label"; key: string; value: string };

/** One entry of `allow`: a built-in action or the name of a remedy. */
export interface Permission {
  action: string;
  why?: string;
  risk?: string;
  undo?: string;
  by?: string;
  untilMs?: number;
}

export interface Remedy {
  where: "container" | "host";
  argv: string[];
  timeoutMs: number;
}

/** Which certificates pass. Unset: those that Node trusts. */
export interface Trust {
  /** A PEM file with the authority, or the certificate itself. */
  ca?: string;
  verify?: boolean;
}

export interface HttpCheck {
  url: string;
  /** Unset: any 2xx passes. `any answer` is any status below 500. */
  status?: number[] | "any answer";
  contains?: string;
  headers: Record<string, string>;
  timeoutMs: number;
  /** The IP address to connect to in place of a name lookup, and perhaps another port. */
  address?: { ip: string; port?: number };
  tls?: Trust;
  /** The other hosts to which a redirect is followed, or true for any. */
  redirects?: string[] | boolean;
}

export interface Settings {
  attempts: number;
  perHour: number;
  /** Unset differs from the default value: Docker's `unhealthy` then counts at once. */
  tolerateMs?: number;
  /** Unset differs from the default value: it then follows the container's healthcheck. */
  settleMs?: number;
  soakMs: number;
  deployGraceMs: number;
  emergencyExpiryMs: number;
  whenStopped: "hold" | "start";
  everyMs: number;
  pageAfterMs: number;
  /** For heal's own stops. Unset: the container's own. */
  stopTimeoutMs?: number;
}

export interface Service extends Settings {
  name: string;
  selector: Selector;
  replicas?: number;
  /** Runs to completion, like a migration: exit code 0 is its healthy state. */
  /** "maybe": it may also run on, as a worker does. */
  oneShot: boolean | "maybe";
  dependsOn: string[];
  /** Links from Compose's labels that do not count, by the policy's or Compose's name. */
  independentOf?: string[];
  /** The proxy that its URLs go through. */
  behind?: string;
  /** Services that are rolled back with it. */
  together?: string[];
  trial?: { jobs?: boolean; shareData?: boolean };
  /** In ladder order. */
  allow: Permission[];
  remedies: Map<string, Remedy>;
  /** The checks of a URL, each made once for the service. */
  http: HttpCheck[];
  /** The checks that are made for each container. */
  direct: DirectCheck[];
  /** A label of its containers that heal cannot read. */
  labelProblem?: string;
  pages: PageCheck[];
  memory?: MemoryWatch;
  signals: Signal[];
}

export interface MaintenanceWindow {
  cron: string;
  forMs: number;
  timezone?: string;
  /** Unset: every service. */
  services?: string[];
}

/** A value that must not be shown, and what stands in its place. */
export interface Secret {
  value: string;
  mask: string;
}

/** What autoheal's variables say that a policy file has no key for. */
export interface AutohealSettings {
  /** A labelled container is not watched while it does not run. */
  onlyRunning: boolean;
  /** Between the daemon's whole passes. */
  intervalMs?: number;
  /** Before the daemon's first look. */
  startPeriodMs?: number;
  /** For each read from the engine. */
  engineTimeoutMs?: number;
}

export interface Policy {
  /** Absolute path; unset for the embedded default. */
  file?: string;
  stateDir?: string;
  /** The browser for page checks. */
  browser?: string;
  defaults: Settings;
  limits: { perHour: number; parallel: number; runMs: number };
  services: Service[];
  /** What each service of a Compose project is given, under the project's name. */
  projects: Omit<Service, "selector">[];
  hostAllow: string[];
  rules: { signers: string[]; folder?: string };
  /** Also watch containers labelled `heal=true` or `autoheal=true` that no service selects. */
  labelled: boolean;
  /** autoheal's label in place of `autoheal`, or `all`. */
  optInLabel?: string;
  /** Set only where there is no policy file. */
  autoheal?: AutohealSettings;
  maintenance: MaintenanceWindow[];
  notify: Channel[];
  remindAfterMs?: number;
  heartbeat?: string;
  jobs?: JobPolicy;
  recall?: RecallPolicy;
  secrets: Secret[];
}
