import * as z from "zod/mini";
import { SECOND } from "../../model/time.ts";
import { channel } from "./channels.ts";
import { count, duration, flag, folder, hinted, name, optional, required, text } from "./fields.ts";
import { url } from "./http.ts";
import { jobs } from "./jobs.ts";
import { maintenanceWindow } from "./maintenance.ts";
import { recall } from "./recall.ts";
import { rules } from "./rules.ts";
import { project, projectName, service, settings } from "./service.ts";
import { host } from "./signals.ts";

export const POLICY_VERSION = 1;

export const stateDir = folder("/var/lib/heal");

const version = hinted(z.literal(POLICY_VERSION), "1", "Start the file with `version: 1`.");

const limits = z.strictObject({
  per_hour: optional(count(1, 100_000), "Repairs on the whole host in a sliding hour. Default: 60."),
  parallel: optional(count(1, 1000), "Actions in flight at once. Default: 8."),
  run: optional(duration(SECOND), "The deadline of a pass or a repair. Default: 15m."),
});

export const policy = hinted(
  z.strictObject({
    version: required(version, "The version of this format."),
    state_dir: optional(stateDir, "Where state is kept. A relative path starts at this file's directory."),
    browser: optional(text, "The Chromium or Chrome program for page checks. Default: one on PATH."),
    labelled: optional(
      flag,
      "Also watch containers labelled heal=true or autoheal=true. Default: only without `services` and `projects`.",
    ),
    defaults: optional(settings, "Settings for every service that does not set its own."),
    limits: optional(limits, "Limits for the whole host."),
    services: optional(z.record(name, service), "What to watch, by a name of your choice."),
    projects: optional(
      z.record(projectName, project),
      "Compose projects of which every service is watched, also future ones.",
    ),
    jobs: optional(jobs, "What the smart pass reports as a stray, and its second opinion on a stuck job."),
    host: optional(host, "What heal may do to the host itself."),
    rules: optional(rules, "Whose signed rules heal follows, and where they are."),
    recall: optional(recall, "Runbooks for `heal recall` to search, and a model to search by meaning."),
    maintenance: optional(z.array(maintenanceWindow), "Recurring windows in which nothing is repaired."),
    notify: optional(z.array(channel), "Where messages go. Default: standard error."),
    remind_after: optional(
      duration(SECOND),
      "When an open incident is first repeated. Each wait is twice the last. Default: 30m.",
    ),
    heartbeat: optional(url, "A dead man's switch to GET after each whole watchdog pass."),
  }),
  "a block of keys",
  "Start the file with `version: 1`. `heal init` prints a policy for this host.",
);

export type PolicyInput = z.output<typeof policy>;
