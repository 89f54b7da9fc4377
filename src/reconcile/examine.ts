import { allowlistRefusal, keepsReleases } from "../incident/allowlist.ts";
import { type Assessment, assess } from "../incident/assessment.ts";
import { withVerdict } from "../incident/check-history.ts";
import { diagnose } from "../incident/diagnosis.ts";
import type { Profile, ReleaseFacts, Seen } from "../incident/observation.ts";
import { withPages } from "../incident/pages.ts";
import { withAddresses } from "../incident/path.ts";
import { STAND_IN } from "../incident/readiness.ts";
import type { Subject } from "../incident/roster.ts";
import { isStandIn, releaseKey } from "../incident/selection.ts";
import type { Snapshot } from "../model/container.ts";
import { allPass, type Diagnosis, type ProbeResult } from "../model/diagnosis.ts";
import { hasCode } from "../model/error.ts";
import type { PageResult } from "../model/page.ts";
import type { ServiceRecord } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";
import { findSparedByDown } from "../releases/compose-down.ts";
import { withUnprepared } from "../releases/fidelity.ts";
import { judgePages } from "../releases/pages.ts";
import { idOf } from "../releases/recording.ts";
import { anyBusy, type CpuWatch } from "./cpu-watch.ts";
import type { Ports } from "./ports.ts";
import { probe, probeHops } from "./probe.ts";
import { linked } from "./run.ts";

/** Of an older container that heal has never seen pass, it does not know that it never has. */
const NEW_MS = 15 * MINUTE;
/** What a rollback needs of a run's time, beside the stop. */
const ROLLBACK_MS = MINUTE;

/** What the looks of one run at one service share, since it is dear to find out again. */
export interface LookCache {
  release?: { containerId: string; id?: string };
  pages?: { of: string; results: PageResult[] };
  /** By container id. */
  cpu?: Map<string, CpuWatch>;
}

export interface Examination {
  subject: Subject;
  record: ServiceRecord;
  snapshot: Snapshot;
  /** Unset for a look at a neighbour, which opens no browser and asks nothing of releases. */
  profile?: Profile;
  cache?: LookCache;
  routine?: boolean;
  upstreamMoved?: boolean;
  signal: AbortSignal;
  /** A newer look has taken its place, so it must neither go on nor write to the cache. */
  abandoned?: AbortSignal;
}

/** One look at one service: the engine's word, its checks, and then its pages. */
export async function examine(given: Examination, ports: Ports): Promise<Seen> {
  const { subject, record, snapshot, profile, cache = {}, routine = false, upstreamMoved } = given;
  const { service } = subject;
  const { incident, unfinished } = record;
  const sparedByDown = await findSparedByDown(service.selector, record.memory, snapshot);
  const assessed = assess({ subject, snapshot, memory: record.memory, unfinished, sparedByDown });
  const assessment = { ...assessed, memory: withAddresses(assessed.memory, assessed) };
  const { containers, serving, memory: before } = assessment;
  const [first] = containers;

  const standsIn = containers.some(isStandIn);
  const isProvenStandIn = standsIn && ports.releaseStore.swap(service.name)?.phase === "serving";
  const isNewStandIn = standsIn && !isProvenStandIn;
  const hasPageFault = (incident?.pages || before.pageFailed) && !isProvenStandIn;
  const usesBrowser = !!profile && service.pages.length > 0 && !!(profile.awaitsVerdict || hasPageFault);

  const mayGoBack =
    !!profile?.fallback && !standsIn && !allowlistRefusal(service, profile.fallback, snapshot.atMs);
  const isRecent = profile?.awaitsVerdict || snapshot.atMs - (first?.createdAtMs ?? 0) < NEW_MS;
  const hasNotPassed = mayGoBack && !!first && !!isRecent && releaseKey(first) !== before.passedRelease;
  const { probes, direct } = await probe(
    subject,
    assessment,
    { withPages: usesBrowser, isNew: hasNotPassed || isNewStandIn, routine },
    ports.checks,
  );
  given.abandoned?.throwIfAborted();

  const hop = direct && (direct.status ?? 0) < 500 ? await probeHops(subject, probes, ports) : undefined;

  const misses = probes.some(({ verdict }) => verdict === "fail");
  const early =
    hasNotPassed && (misses || assessment.diagnosis.kind !== "healthy")
      ? await releaseFacts(given, assessment, ports)
      : undefined;
  const isUnproven = !!early?.unproven;
  cache.cpu ??= new Map();
  const isUnready = misses || (probes.length === 0 && serving.some(({ health }) => health));
  const busy = isUnproven && isUnready ? anyBusy(serving, cache.cpu, ports, !early?.failedBefore) : false;
  const reserveMs = Math.min(ports.policy.limits.runMs / 3, ROLLBACK_MS + (first?.stopTimeoutMs ?? 0));
  const facts = {
    ...{ subject, assessment, probes, direct, hop, upstreamMoved },
    onProbation: profile?.awaitsVerdict || incident !== undefined,
    newRelease:
      early && isUnproven ? { failedBefore: early.failedBefore, busy } : isNewStandIn ? STAND_IN : undefined,
    decideByMs: isUnproven && profile?.endsAtMs ? profile.endsAtMs - reserveMs : undefined,
    nowMs: ports.clock.nowMs(),
  };
  const checked = diagnose(facts);

  const pages = usesBrowser ? await pagesOf(given, assessment, checked.diagnosis, probes, ports) : [];
  const diagnosis = await withUnprepared(withPages(checked.diagnosis, pages, assessment));
  const isJudged = pages.length > 0 && diagnosis.kind !== "unknown";
  const verdict = withVerdict(checked.memory, before, diagnosis, { ...facts, nowMs: ports.clock.nowMs() });
  const memory = isJudged ? { ...verdict, pageFailed: diagnosis.kind === "failing" || undefined } : verdict;

  const isAtFault = !!profile && diagnosis.kind === "failing" && keepsReleases(service);
  const found = isAtFault ? (early ?? (await releaseFacts(given, assessment, ports))) : undefined;
  // A pass that opens no browser may have passed a release whose page has never worked.
  const isNew = hasNotPassed || (mayGoBack && diagnosis.kind === "failing" && diagnosis.fault === "page");
  return {
    subject,
    assessment,
    diagnosis,
    memory,
    probes,
    direct,
    pages,
    release: found && { ...found, unproven: found.unproven && isNew },
  };
}

/** `unproven` says only that there is a known-good release, and that this one is not it. */
export async function releaseFacts(
  { subject, record, cache = {} }: Pick<Examination, "subject" | "record" | "cache">,
  { containers: [container], snapshot }: Assessment,
  ports: Ports,
): Promise<ReleaseFacts | undefined> {
  if (!container) return undefined;
  if (cache.release?.containerId !== container.id) {
    const id = await idOf(container, snapshot.listed, ports).catch((error) => {
      if (!hasCode(error, "engine-refused", "engine-forbidden")) throw error;
      return undefined;
    });
    cache.release = { containerId: container.id, id };
  }
  const { id } = cache.release;
  if (!id) return undefined;
  const stored = ports.releaseStore.releases(subject.service.name);
  const failedBefore = record.releases?.bad.some((each) => each.id === id) ?? false;
  const knownGood = !failedBefore && stored.some(({ release }) => release.id === id);
  return { id, knownGood, failedBefore, unproven: !knownGood && stored.length > 0 };
}

/** The pages are judged as soon as the checks pass. Before Docker's verdict, only a failure that will last counts. */
async function pagesOf(
  { subject, cache = {}, signal, abandoned }: Examination,
  { serving, memory }: Assessment,
  diagnosis: Diagnosis,
  probes: ProbeResult[],
  ports: Ports,
): Promise<PageResult[]> {
  const isEarly = diagnosis.kind === "starting";
  const answers = allPass(probes);
  if (!answers || !(isEarly || diagnosis.kind === "healthy")) return [];
  const of = [memory.graceFromMs, ...serving.map(({ run }) => run)].join();
  const known = cache.pages?.of === of ? cache.pages.results : undefined;
  const isReusable = known && (isEarly || known.every(({ verdict }) => verdict === "pass"));
  const take = (): Promise<PageResult[]> => {
    const either = linked([signal, abandoned ?? signal]);
    return judgePages(subject.service, { ...ports, signal: either.signal }).finally(either.unlink);
  };
  const results = isReusable ? known : await take();
  abandoned?.throwIfAborted();
  cache.pages = { of, results };
  return isEarly && !results.some(({ verdict, lasting }) => verdict === "fail" && lasting) ? [] : results;
}
