import { embeddedPolicy } from "../../src/config/embedded.ts";
import type { Holder } from "../../src/model/claim.ts";
import { SWARM_TASK } from "../../src/model/labels.ts";
import type { Message } from "../../src/model/message.ts";
import type { Policy } from "../../src/model/policy.ts";
import { serviceOf as plainService } from "../support/facts.ts";
import type { HealProcess } from "./heal-process.ts";
import { type Name, SERVICES, type Setting, TWIN } from "./history.ts";
import type { Blueprint, Box, Program } from "./model/box.ts";
import { VirtualClock } from "./model/clock.ts";
import { Disk } from "./model/disk.ts";
import { ModelEngine } from "./model/engine.ts";
import type { ModelJob } from "./model/jobs.ts";
import { machine } from "./model/machine.ts";

export const RUN_LIMIT_MS = 120_000;
export const DEPLOY_GRACE_MS = 8000;
export const SOAK_MS = 30_000;
const SERVICE_LABEL = "com.docker.compose.service";
const nothing = () => undefined;
const BASE = embeddedPolicy({});

export const serviceOf = (box: Box) => box.labels[SERVICE_LABEL] as Name | undefined;
/** The service whose containers a name of the policy selects. */
export const subjectOf = (name: string | undefined) => (name === TWIN ? "web" : name) as Name;
export const isStandIn = (box: Box) => box.labels["heal.role"] === "emergency";

/** Everything on the simulated host but heal and its judge. */
export class World {
  readonly clock = new VirtualClock();
  readonly engine = new ModelEngine(this.clock);
  readonly disk = new Disk();
  readonly policy: Policy;
  readonly received: Message[] = [];
  /** The number of outages that each is in. */
  readonly out = { socket: 0, disk: 0, receiver: 0, names: 0 };
  readonly runs = new Set<HealProcess>();
  /** When each deploy that is under way began, and how far the clock had been set ahead by then. */
  readonly deploying = new Map<Name, { atMs: number; forthMs: number }>();
  /** When Compose last created a container of each. */
  readonly deployedAtMs = { web: -1, db: -1 };
  readonly leases = new Map<string, { run: HealProcess; holder: Holder }>();
  /** What happened, for whoever reads a failure. */
  readonly trace: string[] = [];
  /** The first container of `db`, where that is heal's own. */
  readonly ownIds: string[] = [];
  job?: ModelJob;
  /** The history is over, and no run has bad luck any more. */
  isCalm = false;
  private images = 0;

  constructor(
    readonly setting: Setting,
    readonly count: (what: string) => void,
  ) {
    this.policy = policyOf(setting, this.clock.nowMs());
    Object.assign(machine, { lastPid: 0, living: new Set(), diskIsFilling: false });
    machine.uptimeMs = () => this.clock.elapsedMs;
    this.disk.beforeRead = (name) => name.startsWith("jobs/pulse") && this.job?.writePulse();
  }

  get daemon() {
    return [...this.runs].find(({ step }) => step.do === "daemon");
  }

  /** For people and the judge, whose writes are not judged. */
  openStore() {
    return this.disk.open(this.clock, {
      enter: nothing,
      mayDie: nothing,
      committed: nothing,
      audited: nothing,
    });
  }

  note(text: string) {
    this.trace.push(`${(this.clock.elapsedMs / 1000).toFixed(3).padStart(10)}  ${text}`);
  }

  boxesOf(service: Name) {
    return this.engine.boxes.filter((box) => serviceOf(box) === service);
  }

  /** The container that has the service's name. */
  front(service: Name) {
    return this.engine.boxes.find(({ name }) => name === service);
  }

  release(service: Name, quality: Program["quality"], program: Partial<Program> = {}): Blueprint {
    const { checks, restart, stopExitCode, stopDelayMs } = this.setting[service];
    const imageId = program.imageId ?? `${service}-v${++this.images}`;
    return {
      name: service,
      labels: {
        "com.docker.compose.project": "shop",
        "com.docker.compose.container-number": "1",
        "com.docker.compose.config-hash": imageId,
        [SERVICE_LABEL]: service,
        ...(service === "db" && this.setting.dbOwner === "swarm" && { [SWARM_TASK]: imageId }),
      },
      program: { imageId, quality, healthcheck: checks !== "http", stopExitCode, stopDelayMs, ...program },
      restartPolicy: { name: restart, maxRetries: restart === "on-failure" ? 2 : 0 },
      mounts: [{ type: "volume", source: `${service}-data`, target: "/data", writable: true, request: "" }],
    };
  }
}

export function settingOf(setting: Setting, name: string) {
  return name === TWIN ? { ...setting.web, allow: ["start", "restart"] } : setting[name as Name];
}

function policyOf(setting: Setting, nowMs: number): Policy {
  const untilMs = setting.allowedForMs && nowMs + setting.allowedForMs;
  const services = [...SERVICES, ...(setting.hasTwin ? [TWIN] : [])].map((name) => {
    const { allow, checks, attempts, perHour, policy } = settingOf(setting, name);
    return {
      ...plainService({ name }),
      selector:
        name === TWIN
          ? { kind: "container", name: "web" }
          : { kind: "compose", project: "shop", service: name },
      allow: allow.map((action) => ({ action, untilMs })),
      dependsOn: name === "web" && setting.webNeedsDb ? ["db"] : [],
      http: checks === "healthcheck" ? [] : [{ url: subjectOf(name), headers: {}, timeoutMs: 1000 }],
      direct: [],
      attempts,
      perHour,
      // Short, since every look while heal waits costs real time.
      tolerateMs: checks === "healthcheck" ? undefined : 1000,
      settleMs: 3000,
      soakMs: SOAK_MS,
      deployGraceMs: DEPLOY_GRACE_MS,
      memory: name === TWIN ? undefined : { above: { share: 0.9 }, forMs: 1000, try: ["restart"] },
      // A written history may set any key.
      ...policy,
    };
  });
  return {
    ...BASE,
    file: "/etc/heal/heal.yml",
    labelled: false,
    hostAllow: ["prune"],
    services,
    limits: { perHour: setting.hostPerHour, parallel: setting.parallel, runMs: RUN_LIMIT_MS },
    notify: [
      { type: "webhook", url: "receiver", events: ["escalated", "resolved", "healed", "notice", "reminder"] },
    ],
  } as Policy;
}
