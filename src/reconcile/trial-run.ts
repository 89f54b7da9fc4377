import { randomBytes } from "node:crypto";
import { condense } from "../incident/condense.ts";
import type { Container } from "../model/container.ts";
import { allPass } from "../model/diagnosis.ts";
import { isEngineTrouble } from "../model/error.ts";
import type { Service } from "../model/policy.ts";
import { scrubberFor } from "../model/secrets.ts";
import { recordOf } from "../model/state.ts";
import { counted } from "../model/text.ts";
import { formatSpan, SECOND } from "../model/time.ts";
import type { TrialEntry, TrialReport } from "../model/trial.ts";
import type { Plan } from "../releases/trial/compose-release.ts";
import { endingOf, judgeTrial } from "../releases/trial/verdict.ts";
import { CpuWatch } from "./cpu-watch.ts";
import type { Run } from "./run.ts";
import type { TrialChecks } from "./trial-checks.ts";
import { removeTrial } from "./trial-removal.ts";

/** A trial that nothing speaks against. */
export interface Trial {
  service: Service;
  live: Container;
  plan: Plan;
  checks: TrialChecks;
}

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = SECOND / 2;

export function notMade(reason: string): TrialReport {
  return { outcome: "not-made", reason };
}

/** Starts the next release beside the live one, judges it and removes it, whatever happens. */
export async function runTrial(run: Run, trial: Trial): Promise<TrialReport> {
  const { gate, claims, ports } = run;
  const { service, plan } = trial;
  if (!gate || !claims) return notMade("a dry run starts nothing");
  const name = `heal-trial-${service.name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 30)}-${randomBytes(3).toString("hex")}`;
  const entry: TrialEntry = { name, service: service.name, lease: claims.lease.token };
  ports.progress(`${service.name}: trying ${plan.image} beside the live container`);
  const started = await gate.perform(
    { kind: "trial", trial: name, start: plan.start(name) },
    {
      reason: `a trial of ${plan.image}, with no traffic`,
      service: service.name,
      allowedBy: service,
      decision: {
        isCurrent: () => true,
        save: ({ state }) => {
          state.trials = [...(state.trials ?? []), entry];
        },
      },
    },
  );
  if (started.outcome === "denied") return notMade(started.detail);
  try {
    return await watch(run, trial, name, started.outcome === "done" ? undefined : started.detail);
  } finally {
    await removeTrial(run, entry, `the trial of ${service.name} is over`);
  }
}

async function watch(run: Run, trial: Trial, name: string, startFailure?: string): Promise<TrialReport> {
  const { ports, signal } = run;
  const { service, checks } = trial;
  const { clock } = ports;
  const cpu = new CpuWatch(ports.inventory, clock);
  const { warmsUp } = recordOf(ports.store.read(), service.name).memory;
  let wrongSinceMs: number | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; !signal.aborted; pauseMs = Math.min(1.3 * pauseMs, LONGEST_PAUSE_MS)) {
    const container = await inspect(run, name);
    if (!container) return notMade(startFailure ?? "somebody removed the trial before it had a verdict");
    if (startFailure) {
      // Of a container that the engine never tried to start, nothing is known.
      if (container.status === "created" && !container.startError) return notMade(startFailure);
      return failed(run, trial, container, endingOf(container) ?? startFailure);
    }
    const probes = container.status === "running" ? await checks.probe(container, "next") : [];
    const answers = allPass(probes);
    if (answers) probes.push(...(await checks.healthcheck(container)));
    const busy = probes.some(({ verdict, status }) => verdict === "fail" && status)
      ? cpu.isBusy(container)
      : false;
    const verdict = judgeTrial({
      service,
      container,
      probes,
      wrongSinceMs,
      warmsUp,
      busy,
      nowMs: clock.nowMs(),
    });
    if (verdict.kind === "answers") return judgePages(run, trial, container);
    if (verdict.kind === "failed") return failed(run, trial, container, verdict.reason);
    if (verdict.kind !== "starting") return notMade(`heal could not check it: ${verdict.reason}`);
    wrongSinceMs = verdict.wrongSinceMs;
    await clock.sleep(pauseMs, signal);
  }
  return notMade("heal was stopped before the trial had a verdict");
}

async function judgePages(run: Run, trial: Trial, container: Container): Promise<TrialReport> {
  const readyMs = run.ports.clock.nowMs() - (container.startedAtMs ?? 0);
  const pages = await trial.checks.judgePages(container, "next");
  const now = await inspect(run, container.name);
  const failure = (now && endingOf(now)) ?? pages.find(({ verdict }) => verdict === "fail")?.detail;
  if (failure) return failed(run, trial, container, failure, pages);
  const unknown = pages.find(({ verdict }) => verdict === "unknown");
  if (unknown) return { ...notMade(`heal could not check it: ${unknown.detail}`), pages };
  const made = pages.length > 0 ? `its checks and ${counted(pages.length, "page")}` : "its checks";
  return {
    outcome: "passed",
    reason: `it answered ${formatSpan(readyMs)} after its start, and passed ${made}${trial.checks.leftOut}`,
    pages,
  };
}

/** The release is to blame only while the live container still passes, with the same database and the same checks. */
async function failed(
  { ports, signal }: Run,
  { checks, live }: Trial,
  container: Container,
  reason: string,
  pages: TrialReport["pages"] = [],
): Promise<TrialReport> {
  const isPageFault = pages.some(({ verdict, lasting }) => verdict === "fail" && !lasting);
  const [text, probes, livePages] = await Promise.all([
    ports.inventory.log(container).catch((error) => (isEngineTrouble(error) ? "" : Promise.reject(error))),
    checks.probe(live, "live"),
    isPageFault && !signal.aborted ? checks.judgePages(live, "live") : [],
  ]);
  const log = condense(text, scrubberFor(container, ports.scrub)) || undefined;
  const miss = [...probes, ...livePages].find(({ verdict }) => verdict === "fail");
  return miss
    ? {
        outcome: "unknown",
        reason: `${reason}; but the live container now fails too: ${miss.detail}`,
        pages,
        log,
      }
    : { outcome: "failed", reason, pages, log };
}

async function inspect({ ports }: Run, name: string): Promise<Container | undefined> {
  const { inspected } = await ports.reader.snapshot((listed) => listed.filter((each) => each.name === name));
  return [...inspected.values()].find((each) => each.name === name);
}
