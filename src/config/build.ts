import { resolve } from "node:path";
import type { Permission, Policy, Remedy, Selector, Service, Settings } from "../model/policy.ts";
import { HOUR, MINUTE, SECOND } from "../model/time.ts";
import { buildChannel } from "./build-channel.ts";
import { buildChecks } from "./build-checks.ts";
import { buildJobs } from "./build-jobs.ts";
import { buildRecall } from "./build-recall.ts";
import { buildWatches } from "./build-signals.ts";
import type { PolicyInput } from "./schema/policy.ts";
import type { ServiceInput, SettingsInput } from "./schema/service.ts";
import { collectSecrets } from "./secrets.ts";

const DEFAULTS: Settings = {
  attempts: 2,
  perHour: 4,
  soakMs: 10 * MINUTE,
  deployGraceMs: 60 * SECOND,
  emergencyExpiryMs: 4 * HOUR,
  whenStopped: "hold",
  everyMs: 5 * SECOND,
  pageAfterMs: 2 * MINUTE,
};

/** Even an empty `services` is a statement of what to watch. */
export function watchesLabelled(input: PolicyInput): boolean {
  return input.labelled ?? (input.services ?? input.projects) === undefined;
}

/** Fills in the defaults of a policy that has passed every check. Relative paths start at `base`. */
export function buildPolicy(input: PolicyInput, variables: Map<string, string>, base = "."): Policy {
  const defaults = buildSettings(input.defaults ?? {}, DEFAULTS);
  const services = Object.entries(input.services ?? {}).map(([name, each]) =>
    buildService(name, each, defaults, base),
  );
  const notify = (input.notify ?? []).map(buildChannel);
  const jobs = input.jobs && buildJobs(input.jobs);
  const recall = input.recall && buildRecall(input.recall, base);
  return {
    defaults,
    stateDir: input.state_dir && resolve(base, input.state_dir),
    browser: input.browser?.includes("/") ? resolve(base, input.browser) : input.browser,
    limits: {
      perHour: input.limits?.per_hour ?? 60,
      parallel: input.limits?.parallel ?? 8,
      runMs: input.limits?.run ?? 15 * MINUTE,
    },
    services,
    projects: Object.entries(input.projects ?? {}).map(([name, each]) =>
      buildService(name, each, defaults, base),
    ),
    hostAllow: input.host?.allow ?? [],
    rules: {
      signers: input.rules?.signers ?? [],
      folder: input.rules?.dir && resolve(base, input.rules.dir),
    },
    labelled: watchesLabelled(input),
    maintenance: (input.maintenance ?? []).map(({ for: forMs, ...window }) => ({ ...window, forMs })),
    notify,
    remindAfterMs: input.remind_after,
    heartbeat: input.heartbeat,
    jobs,
    recall,
    // Whoever knows the heartbeat's URL can hide heal's death, so it is as secret as a channel's.
    secrets: collectSecrets(
      {
        services,
        jobs,
        recall,
        notify: [
          ...notify,
          ...(input.heartbeat ? [buildChannel({ type: "webhook", url: input.heartbeat })] : []),
        ],
      },
      variables,
    ),
  };
}

function buildSettings(input: SettingsInput, inherited: Settings): Settings {
  return {
    attempts: input.attempts ?? inherited.attempts,
    perHour: input.per_hour ?? inherited.perHour,
    tolerateMs: input.tolerate ?? inherited.tolerateMs,
    settleMs: input.settle ?? inherited.settleMs,
    soakMs: input.soak ?? inherited.soakMs,
    deployGraceMs: input.deploy_grace ?? inherited.deployGraceMs,
    emergencyExpiryMs: input.emergency_expiry ?? inherited.emergencyExpiryMs,
    whenStopped: input.when_stopped ?? inherited.whenStopped,
    everyMs: input.every ?? inherited.everyMs,
    pageAfterMs: input.page_after ?? inherited.pageAfterMs,
    stopTimeoutMs: input.stop_timeout ?? inherited.stopTimeoutMs,
  };
}

function buildService(name: string, input: ServiceInput, defaults: Settings, base: string): Service {
  return {
    name,
    selector: (input.compose ?? input.container ?? input.label) as Selector,
    replicas: input.replicas,
    oneShot: input.one_shot ?? false,
    dependsOn: [...new Set(input.depends_on)],
    independentOf: input.independent_of,
    behind: input.behind,
    together: input.together,
    trial: input.trial && { jobs: input.trial.jobs, shareData: input.trial.share_data },
    allow: (input.allow ?? []).map((entry): Permission => {
      if (typeof entry === "string") return { action: entry };
      const { until, ...decision } = entry;
      return { ...decision, untilMs: until };
    }),
    remedies: new Map(
      Object.entries(input.remedies ?? {}).map(([key, { exec, run, timeout }]): [string, Remedy] => [
        key,
        { where: exec ? "container" : "host", argv: exec ?? run ?? [], timeoutMs: timeout ?? 60 * SECOND },
      ]),
    ),
    ...buildChecks(input, base),
    pages: (input.pages ?? []).map(({ max_drift: maxDrift, timeout = 15 * SECOND, ...check }) => ({
      ...check,
      require: check.require ?? [],
      forbid: check.forbid ?? [],
      mask: check.mask ?? [],
      viewport: check.viewport ?? { width: 1280, height: 720 },
      headers: check.headers ?? {},
      maxDrift,
      timeoutMs: timeout,
    })),
    ...buildWatches(input),
    ...buildSettings(input, defaults),
  };
}
