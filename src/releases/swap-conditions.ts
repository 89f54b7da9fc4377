import type { Assessment } from "../incident/assessment.ts";
import { keepsCrashing } from "../incident/readiness.ts";
import { isUp, sharesNetworkOf } from "../incident/selection.ts";
import { inOneProject, othersThan, sharerName, takeoverOf, writersOf } from "../incident/shared-data.ts";
import {
  type Container,
  type ContainerSummary,
  type Mount,
  type PublishedPort,
  refersTo,
} from "../model/container.ts";
import { allPass, type Diagnosis, type ProbeResult } from "../model/diagnosis.ts";
import type { Image, Recipe, Release, StoredRelease } from "../model/release.ts";
import type { Condition } from "../model/report.ts";
import { listed } from "../model/text.ts";
import { describeRelease, sharedNamespaces } from "./replay.ts";

/** What was looked up to verify one release. */
export interface ReleaseFacts {
  stored: StoredRelease;
  /** The containers that would be made. */
  recipes: Recipe[];
  /** The containers that they would replace. */
  present: Recipe[];
  assessment: Assessment;
  image?: Image;
  enginePlatform: string;
  /** Networks and volumes that the engine does not have. */
  absent: string[];
  /** Where the containers that would be made keep their data. */
  locations: string[];
  /** Why they would not be what ran. */
  unfaithful?: string;
}

function condition(name: string, problem: string | undefined, otherwise: string): Condition {
  return { name, holds: !problem, reason: problem ?? otherwise };
}

/** `probes` are made whatever the containers' state, since something else may answer at the URL. */
export function nothingServes(
  diagnosis: Diagnosis,
  { containers, snapshot }: Assessment,
  probes: ProbeResult[],
): Condition {
  const { fault, targets = [] } = diagnosis.kind === "failing" ? diagnosis : {};
  // The replicas of a bad release get their verdicts one after the other.
  const fails = (container: Container): boolean =>
    targets.some(({ id }) => id === container.id) ||
    (fault === "crash-loop" && keepsCrashing(container, snapshot.atMs, 1)) ||
    (fault === "unhealthy" && container.health?.status === "starting" && !!container.health.failingSinceMs);
  const sound = containers.find((each) => each.status === "running" && !fails(each));
  const unmade = probes.find(({ verdict }) => verdict === "unknown");
  const answers = allPass(probes);
  const problem =
    (sound && `${sound.name} still runs and is not known to fail`) ??
    (unmade && `it is unknown whether anything serves: ${unmade.detail}`) ??
    (answers ? `something still serves it: ${probes[0]?.detail}` : undefined);
  return condition(
    "nothing serves",
    problem,
    `no replica is healthy${probes.length > 0 ? ", and its URL fails" : ""}`,
  );
}

export function nobodyHolds(
  diagnosis: Diagnosis,
  { containers, memory }: Assessment,
  hold: string | undefined,
): Condition {
  const ending = containers
    .map(({ id }) => memory.sightings?.[id]?.ending)
    .find((each) => each?.cause === "stopped" || each?.cause === "undecided");
  const problem = hold ?? (diagnosis.kind === "held" ? diagnosis.reason : ending?.reason);
  return condition("nobody holds it", problem, "no deploy, pause, maintenance window or operator's stop");
}

export function reopensPort(recipes: Recipe[], port: number): Condition {
  const publishes = recipes.some(({ ports }) => ports.some(({ hostPort }) => hostPort === port));
  return condition(
    "its own port",
    publishes ? undefined : `port ${port} is not the service's own`,
    `the known-good release publishes port ${port}`,
  );
}

export const NO_RELEASE: Condition = condition("release verified", "no known-good release is recorded", "");

export function releaseVerified(facts: ReleaseFacts): Condition {
  const name = describeRelease(facts.stored.release);
  const problem =
    identityProblem(facts) ??
    facts.unfaithful ??
    dataProblem(facts) ??
    takeover(facts) ??
    placeProblem(facts);
  const schema =
    facts.stored.release.schema === undefined
      ? "it has no heal.schema label, so whether it can read today's data is unchecked"
      : "its heal.schema label matches";
  return condition(
    "release verified",
    problem && `${name}: ${problem}`,
    `${name}: digest, origin, configuration, platform, networks, volumes and ports check out; ${schema}`,
  );
}

function identityProblem({
  stored: { release, intact },
  image,
  enginePlatform,
}: ReleaseFacts): string | undefined {
  if (!intact) return "its saved configuration has been altered";
  if (image?.id !== release.imageId) return "its image is gone";
  // Untagging drops an image's digests, which proves nothing. Other digests under the same repository do.
  const repositories = release.origin.digests.map((digest) => digest.split("@")[0]);
  const claimed = image.digests.filter((digest) => repositories.includes(digest.split("@")[0]));
  if (claimed.length > 0 && !claimed.some((digest) => release.origin.digests.includes(digest))) {
    return `its origin has changed to ${claimed[0]}`;
  }
  if (image.platform !== release.platform.image || enginePlatform !== release.platform.engine) {
    return `it ran as ${release.platform.image} on ${release.platform.engine}, and would now be ${image.platform} on ${enginePlatform}`;
  }
  return undefined;
}

function dataProblem({ stored: { release }, assessment, absent }: ReleaseFacts): string | undefined {
  const { lastRan } = assessment.memory;
  if ((lastRan ?? { schema: undefined }).schema !== release.schema) {
    return `its heal.schema is ${release.schema ?? "unset"}, and that of the release that last ran is ${lastRan?.schema ?? "unset"}`;
  }
  const move = movedData(release.recipes[0]?.mounts ?? [], lastRan?.mounts ?? []);
  if (move) return move;
  return absent.length > 0
    ? `${listed(absent)} no longer ${absent.length > 1 ? "exist" : "exists"}`
    : undefined;
}

function takeover({ stored: { release }, assessment, locations }: ReleaseFacts): string | undefined {
  const { containers, snapshot } = assessment;
  const others = othersThan(containers, snapshot.listed);
  const problem = takeoverOf(writersOf(locations, others), sharersOf(release, assessment));
  return problem && `${problem}, and did not share it with this release`;
}

/** An earlier heal recorded no sharers. Then they are those seen since, or the older containers of its project. */
function sharersOf({ sharers, recipes, recordedAtMs }: Release, { memory, snapshot }: Assessment): string[] {
  const cameWithIt = (other: ContainerSummary): boolean =>
    other.createdAtMs <= recordedAtMs &&
    recipes.some((own) => inOneProject(own, other) && sharerName(other) !== sharerName(own));
  return sharers ?? memory.data?.sharers ?? snapshot.listed.filter(cameWithIt).map(sharerName);
}

/** A release that looks for its data where none is kept any more would serve, and write, a stale copy. */
function movedData(saved: Mount[], present: Mount[]): string | undefined {
  const onlyIn = (mounts: Mount[], others: Mount[]): Mount | undefined =>
    mounts.find(
      ({ type, writable, target }) =>
        writable && type !== "tmpfs" && !others.some((other) => other.target === target),
    );
  const [from, to] = [onlyIn(saved, present), onlyIn(present, saved)];
  return from && to && from.source !== to.source
    ? `its data at ${from.target} seems to have moved to ${to.target}`
    : undefined;
}

function placeProblem({
  recipes,
  present,
  assessment: { containers, snapshot },
}: ReleaseFacts): string | undefined {
  const isOriginal = ({ id }: { id: string }): boolean => containers.some((each) => each.id === id);
  const others = snapshot.listed.filter((each) => !isOriginal(each));
  const sidecars = others.filter((each) => containers.some((owner) => sharesNetworkOf(each, owner)));
  if (sidecars.length > 0) {
    return `${listed(sidecars.map(({ name }) => name))} would lose the network shared with the present container`;
  }
  const fleeting = present.find(({ autoRemove }) => autoRemove);
  if (fleeting) return `${fleeting.name} runs with --rm, so stopping it would delete it`;
  const neighbours = [...snapshot.inspected.values()].filter((each) => !isOriginal(each) && isUp(each));
  for (const recipe of recipes) {
    const { name, ports } = recipe;
    if (others.some((each) => each.name === name)) return `the name ${name} is taken`;
    for (const [what, owner] of sharedNamespaces(recipe)) {
      if (!others.some((each) => refersTo(owner, each) && isUp(each)))
        return `${owner}, whose ${what} it shares, does not run`;
    }
    const clash = ports.map((port) => portClash(port, neighbours)).find(Boolean);
    if (clash) return clash;
  }
  const wanted = recipes.flatMap(({ ports }) =>
    ports.map(({ hostIp, hostPort, protocol }) => `${hostIp}:${hostPort}/${protocol}`),
  );
  return new Set(wanted).size < wanted.length
    ? "it was saved with fewer replicas, which would now share a port"
    : undefined;
}

function portClash(wanted: PublishedPort, neighbours: Container[]): string | undefined {
  const anywhere = (ip: string): boolean => ip === "" || ip === "0.0.0.0" || ip === "::";
  const user = neighbours.find(({ ports }) =>
    ports.some(
      ({ hostIp, hostPort, protocol }) =>
        hostPort === wanted.hostPort &&
        protocol === wanted.protocol &&
        (hostIp === wanted.hostIp || anywhere(hostIp) || anywhere(wanted.hostIp)),
    ),
  );
  return user && `port ${wanted.hostPort} is taken by ${user.name}`;
}
