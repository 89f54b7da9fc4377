import * as z from "zod/mini";
import type { Selector } from "../../model/policy.ts";
import { DAY } from "../../model/time.ts";
import { execCheck, logsCheck, tcpCheck } from "./checks.ts";
import {
  command,
  count,
  duration,
  flag,
  hinted,
  matching,
  name,
  optional,
  parsed,
  required,
  text,
} from "./fields.ts";
import { httpCheck } from "./http.ts";
import { pageCheck } from "./page.ts";
import { memory, signal } from "./signals.ts";

export const BUILT_IN_ACTIONS: readonly string[] = [
  "start",
  "restart",
  "rollback",
  "emergency",
  "redeploy",
  "trial",
];
export const SELECTOR_KEYS = ["compose", "container", "label"] as const;

const BUDGET_CURE = "Write a number in that range. To have a service only watched, leave out its `allow`.";

export const settings = z.strictObject({
  attempts: optional(count(1, 100, BUDGET_CURE), "Tries of one remedy in one incident. Default: 2."),
  per_hour: optional(count(1, 3600, BUDGET_CURE), "Repairs of one service in a sliding hour. Default: 4."),
  tolerate: optional(
    duration(0),
    "How long a check may fail before a repair. Default: 10s, but Docker's `unhealthy` counts at once.",
  ),
  settle: optional(
    duration(1),
    "The time a start gets to pass its checks. Default: 30s, or longer where the healthcheck needs it.",
  ),
  soak: optional(duration(0), "Sound running time that makes a release known-good. Default: 10m."),
  deploy_grace: optional(
    duration(0),
    "How long a missing or half-replaced container may be a deploy. Default: 60s.",
  ),
  when_stopped: optional(
    z.enum(["hold", "start"]),
    "`hold` respects an operator's stop; `start` overrules it. Default: hold.",
  ),
  every: optional(duration(100), "How often the daemon makes a service's checks. Default: 5s."),
  page_after: optional(
    duration(0),
    "How long a service may be down under repair before a person is told anyway. Default: 2m.",
  ),
  stop_timeout: optional(
    duration(0),
    "How long heal's own stops and restarts wait before they kill. Default: the container's own.",
  ),
  emergency_expiry: optional(
    duration(1),
    "How long a known-good release may stand in before heal escalates again. Default: 4h.",
  ),
});

const compose = parsed<Selector>(
  (typed) => {
    const [, project, service] = /^([\w.-]+)\/([\w.-]+)$/.exec(typed) ?? [];
    return project && service ? { kind: "compose", project, service } : undefined;
  },
  "PROJECT/SERVICE",
  "Write it like `compose: shop/web`. `docker compose ls` lists the projects.",
);

const container = parsed<Selector>(
  (typed) => {
    // `docker inspect` prints names with a leading slash.
    const [, exact] = /^\/?([A-Za-z0-9][\w.-]*)$/.exec(typed) ?? [];
    return exact ? { kind: "container", name: exact } : undefined;
  },
  "the exact name of a container",
  "Copy it from `docker ps`. To select several containers, use `compose` or `label`.",
);

const label = parsed<Selector>(
  (typed) => {
    const [, key, value] = /^([^=\s]+)=(\S.*|)$/.exec(typed) ?? [];
    return key && value !== undefined ? { kind: "label", key, value } : undefined;
  },
  "KEY=VALUE",
  "Write it like `label: role=worker`.",
);

function parseUntil(written: string): number | undefined {
  // With the year first, the order of month and day is beyond doubt.
  const typed = written.replace(/^(\d{4})\/(\d\d)\/(?=\d\d)/, "$1-$2-");
  const [, day, time] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:\d\d)))?$/.exec(typed) ?? [];
  const midnightMs = Date.parse(`${day}T00:00Z`);
  // Date.parse takes 30 February for a day in March.
  if (Number.isNaN(midnightMs) || new Date(midnightMs).toISOString().slice(0, 10) !== day) return undefined;
  const ms = time === undefined ? midnightMs + DAY - 1 : Date.parse(`${day}T${time}`);
  return Number.isNaN(ms) ? undefined : ms;
}

const until = parsed(
  parseUntil,
  "a date, or a date and time with its zone",
  "Write it like `2030-01-31` or `2030-01-31T18:00:00Z`.",
);

const decision = z.strictObject({
  action: required(name, "A built-in action, or one of the service's remedies."),
  why: optional(text, "Why it is allowed."),
  risk: optional(text, "What it may break."),
  undo: optional(text, "How to take it back."),
  by: optional(text, "Who decided."),
  until: optional(until, "When the permission ends. A date lasts through that day in UTC."),
});

const permission = hinted(
  z.union([name, decision]),
  "the name of an action, or a record with `action`",
  "Write it like `restart` or `{ action: restart, why: it leaks }`.",
);

const remedy = hinted(
  z.strictObject({
    exec: optional(command("exec"), "A program and its arguments, run in the container."),
    run: optional(command("run"), "A program and its arguments, run on the host."),
    timeout: optional(duration(1), "How long it may run. Default: 60s."),
  }),
  "a block with `exec` or `run`, not a shell string",
  'Write it like `{ exec: [sh, -c, "your command"] }`.',
);

export const service = hinted(
  z.strictObject({
    compose: optional(compose, "Selects the containers of a Compose service: PROJECT/SERVICE."),
    container: optional(container, "Selects one container by its exact name."),
    label: optional(label, "Selects the containers with a label: KEY=VALUE."),
    replicas: optional(count(1, 1000), "The number of containers due."),
    one_shot: optional(
      hinted(
        z.union([flag, z.literal("maybe")]),
        "true, false or maybe",
        "Write `true`, `false` or `maybe`.",
      ),
      "It runs to completion, like a migration: exit code 0 is healthy. With `maybe`, so is running on.",
    ),
    depends_on: optional(z.array(name), "Services to repair first, beside those that Compose's labels name."),
    independent_of: optional(z.array(name), "Dependencies from Compose's labels that heal should ignore."),
    behind: optional(name, "The proxy that its URLs go through. Default: whoever publishes their port."),
    together: optional(
      z.array(name),
      "Services that are rolled back with it. Default: those that one deploy gave the same image.",
    ),
    trial: optional(
      z.strictObject({
        jobs: optional(flag, "Run the jobs that it awaits, such as a migration, before the trial."),
        share_data: optional(flag, "Let the trial mount data that the live container writes."),
      }),
      "What a trial of the next release may do. Both are false unless set.",
    ),
    allow: optional(z.array(permission), "What heal may do, in ladder order. Without it, heal only watches."),
    remedies: optional(z.record(name, remedy), "Named commands that `allow` may list."),
    http: optional(z.array(httpCheck), "HTTP checks that must all pass."),
    tcp: optional(z.array(tcpCheck), "Ports on which each container must answer, at its own address."),
    exec: optional(z.array(execCheck), "Commands that must exit with 0 in each container."),
    logs: optional(z.array(logsCheck), "Lines that no container may keep writing to its log."),
    pages: optional(
      z.array(pageCheck),
      "Pages to judge in a browser, after a deploy and before a release is known-good.",
    ),
    memory: optional(memory, "What the slow pass does about high or leaking memory."),
    signals: optional(
      z.record(name, signal),
      "Numbers that the slow pass watches, by a name of your choice.",
    ),
    ...settings.shape,
  }),
  "a block of keys that describes the service",
  "Write it like `{ container: NAME, allow: [start, restart] }`.",
);

export const project = hinted(
  z.strictObject({
    allow: optional(z.array(permission), "What heal may do to each service. Without it, heal only watches."),
    ...settings.shape,
  }),
  "a block with `allow` and settings",
  "Write it like `{ allow: [start, restart] }`.",
);

export const projectName = matching(
  /^[a-z0-9][a-z0-9_-]*$/,
  "the name of a Compose project, in lower case",
  "Copy it from `docker compose ls`.",
);

export type SettingsInput = z.output<typeof settings>;
export type ServiceInput = z.output<typeof service>;
