import { embeddedPolicy } from "../../src/config/embedded.ts";
import type { Holder } from "../../src/model/claim.ts";
import type { Message } from "../../src/model/message.ts";
import type { Policy } from "../../src/model/policy.ts";
import { serviceOf as plainService } from "../support/facts.ts";
import type { HealProcess } from "./heal-process.ts";
import { type Name, SERVICES, type Setting } from "./history.ts";
import type { Blueprint, Box, Program } from "./model/box.ts";
import { VirtualClock } from "./model/clock.ts";
import { Disk } from "./model/disk.ts";
import { ModelEngine } from "./model/engine.ts";

export const RUN_LIMIT_MS = 120_000;
export const DEPLOY_GRACE_MS = 8000;
export const SOAK_MS = 30_000;
const SERVICE_LABEL = "com.docker.compose.service";
const BASE = embeddedPolicy({});

export const serviceOf = (box: Box) => box.labels[SERVICE_LABEL] as Name | undefined;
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
  readonly leases = new Map<string, { run: HealProcess; holder: Holder }>();
  /** What happened, for whoever reads a failure. */
  readonly trace: string[] = [];
  private images = 0;

  constructor(
    readonly setting: Setting,
    readonly count: (what: string) => void,
  ) {
    this.policy = policyOf(setting);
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

  release(service: Name, quality: Program["quality"]): Blueprint {
    const { checks, restart, stopExitCode, stopDelayMs } = this.setting[service];
    const imageId = `${service}-v${++this.images}`;
    return {
      name: service,
      labels: {
        "com.docker.compose.project": "shop",
        "com.docker.compose.container-number": "1",
        "com.docker.compose.config-hash": imageId,
        [SERVICE_LABEL]: service,
      },
      program: { imageId, quality, healthcheck: checks !== "http", stopExitCode, stopDelayMs },
      restartPolicy: { name: restart, maxRetries: restart === "on-failure" ? 2 : 0 },
      mounts: [{ type: "volume", source: `${service}-data`, target: "/data", writable: true, request: "" }],
    };
  }
}

function policyOf(setting: Setting): Policy {
  const services = SERVICES.map((name) => {
    const { allow, checks, attempts, perHour } = setting[name];
    return {
      ...plainService({ name }),
      selector: { kind: "compose" as const, project: "shop", service: name },
      allow: allow.map((action) => ({ action })),
      dependsOn: name === "web" && setting.webNeedsDb ? ["db"] : [],
      http: checks === "healthcheck" ? [] : [{ url: name, headers: {}, timeoutMs: 1000 }],
      direct: [],
      attempts,
      perHour,
      // Short, since every look while heal waits costs real time.
      tolerateMs: checks === "healthcheck" ? undefined : 1000,
      settleMs: 3000,
      soakMs: SOAK_MS,
      deployGraceMs: DEPLOY_GRACE_MS,
    };
  });
  return {
    ...BASE,
    file: "/etc/heal/heal.yml",
    labelled: false,
    services,
    limits: { perHour: setting.hostPerHour, parallel: setting.parallel, runMs: RUN_LIMIT_MS },
    notify: [
      { type: "webhook", url: "receiver", events: ["escalated", "resolved", "healed", "notice", "reminder"] },
    ],
  } as Policy;
}
