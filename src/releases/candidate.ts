import type { Assessment } from "../incident/assessment.ts";
import { guardNames } from "../incident/image-guard.ts";
import { isOneOff, isUp, realName } from "../incident/selection.ts";
import { locationsOf, othersThan, sharerName, writersOf } from "../incident/shared-data.ts";
import { fingerprint } from "../model/fingerprint.ts";
import type { Service } from "../model/policy.ts";
import type { Candidate, Recipe, Release, StoredRelease, Swap, SwapAction } from "../model/release.ts";
import type { Condition } from "../model/report.ts";
import { recordOf } from "../model/state.ts";
import { chooseDataMounts, type DataMounts } from "./anonymous-volumes.ts";
import { fidelityProblem } from "./fidelity.ts";
import { describeRelease, type Place, releaseId, replay } from "./replay.ts";
import { standInNotes } from "./stand-in-notes.ts";
import { NO_RELEASE, releaseVerified } from "./swap-conditions.ts";
import type { ReleaseTools } from "./tools.ts";

/** The newest known-good release that can take the service's place, or why the newest cannot. */
export async function findCandidate(
  action: SwapAction,
  service: Service,
  known: Assessment,
  tools: ReleaseTools,
  /** Set where the running release is unwanted, however well it runs: any other will do, or only `to`. */
  other?: { to?: string; by?: string },
): Promise<Candidate> {
  const { releaseStore, reader, inventory, store, clock } = tools;
  const stored = releaseStore.releases(service.name);
  if (stored.length === 0) return { verified: NO_RELEASE };

  // Every running container is looked at, since any of them may hold a port.
  const assessment = { ...known, snapshot: await reader.snapshot((listed) => listed.filter(isUp)) };
  const { containers, snapshot } = assessment;
  const present = await Promise.all(containers.map(({ id }) => inventory.recipe(id, snapshot.listed)));
  const failingId = present[0] && releaseId(containers[0]?.imageId ?? "", present[0]);
  const bad = recordOf(store.read(), service.name).releases?.bad.map(({ id }) => id) ?? [];
  const isFailing = ({ release }: StoredRelease): boolean => release.id === failingId;
  // What fails now is the very release that ran well, so an older one on today's data would only add a risk.
  const unchanged = stored[0] && isFailing(stored[0]);
  const unrejected = stored.filter(({ release }) => !bad.includes(release.id));
  const others = other?.to ? stored.filter(({ release }) => release.id === other.to) : unrejected;
  const sound = other
    ? others.filter((each) => !isFailing(each))
    : unchanged
      ? stored.slice(0, 1)
      : unrejected;

  // Stand-ins are found by this alone, and two services may be swapped in the same millisecond.
  const id = Math.floor(clock.nowMs()).toString(36) + fingerprint(service.name, 8);
  const lastGood = stored[0]?.release.recipes ?? [];
  let refusal: Condition | undefined;
  for (const each of sound) {
    const { release } = each;
    const places = await placesFor(release, lastGood, present, assessment, tools);
    const recipes = each.intact
      ? places.map((place) => replay(release, place, id, clock.nowMs() + service.emergencyExpiryMs))
      : [];
    const image = each.intact ? await inventory.image(release.imageId) : undefined;
    const locations = await inventory.locate(recipes.flatMap(({ mounts }) => mounts));
    const verified = releaseVerified({
      stored: each,
      recipes,
      present,
      assessment,
      image,
      locations,
      unfaithful: await fidelityProblem(release),
      enginePlatform: await inventory.platform(),
      absent: await absentFrom(recipes, tools),
    });
    refusal ??= verified;
    if (!verified.holds) continue;
    const slots = recipes.map(({ name, restartPolicy }, index) => {
      const container = containers[index];
      return {
        name,
        restartPolicy,
        original: container && {
          id: container.id,
          run: container.run,
          restartPolicy: (present[index] ?? container).restartPolicy,
          wasUp: isUp(container),
        },
      };
    });
    const { tag } = guardNames(service.name, release.imageId);
    // Those that write the stand-ins' data have just been checked. The rest matters when the originals come back.
    const data = [...locations, ...locationsOf(containers, snapshot.listed)];
    const writers = writersOf(data, othersThan(containers, snapshot.listed));
    const swap: Swap = {
      id,
      service: service.name,
      action,
      phase: "swapping",
      release: describeRelease(release),
      releaseId: release.id,
      askedBy: other?.by,
      imageId: release.imageId,
      imageTag: image?.tags.includes(tag) ? tag : undefined,
      sameRelease: isFailing(each),
      knownGoodAtMs: release.recordedAtMs,
      slots,
      sharers: [
        ...new Set([...(release.sharers ?? []), ...writers.map((each) => sharerName(each.container))]),
      ],
      hasHooks: recipes.some(({ postStart }) => postStart?.length),
      notes: [
        ...(isFailing(each) ? [] : standInNotes(release, containers[0])),
        ...places.flatMap(({ notes }) => notes),
      ],
    };
    return { verified, plan: { swap, recipes } };
  }
  return {
    verified: refusal ?? {
      ...NO_RELEASE,
      reason: other
        ? "no other known-good release is recorded"
        : "every recorded release has since failed its checks",
    },
  };
}

/** One place for each container that the service has, or had when it ran this release. */
function placesFor(
  release: Release,
  lastGood: Recipe[],
  present: Recipe[],
  { containers, snapshot, memory }: Assessment,
  { inventory }: ReleaseTools,
): Promise<(Place & DataMounts)[]> {
  const places: Place[] =
    containers.length > 0
      ? containers.map((container, index) => ({ name: realName(container), present: present[index] }))
      : release.recipes.map(({ name }, _, all) => ({
          name,
          mounts: all.length === 1 ? memory.lastRan?.mounts : undefined,
        }));
  // A hook borrows the volumes of the container that it is for.
  const others = othersThan(containers, snapshot.listed).filter((each) => !isOneOff(each));
  return Promise.all(
    places.map(async (place) => {
      const own =
        lastGood.find(({ name }) => name === place.name) ?? (places.length === 1 ? lastGood[0] : undefined);
      const mounts = place.present?.mounts ?? place.mounts ?? [];
      return { ...place, ...(await chooseDataMounts(mounts, own?.mounts ?? [], others, inventory)) };
    }),
  );
}

/** The engine would make a missing volume anew, and the service would start on empty data. */
async function absentFrom(recipes: Recipe[], { inventory }: ReleaseTools): Promise<string[]> {
  const networks = new Set(recipes.flatMap((recipe) => recipe.networks.map(({ network }) => network)));
  const volumes = new Set(
    recipes.flatMap(({ mounts }) =>
      mounts.filter(({ type }) => type === "volume").map(({ source }) => source),
    ),
  );
  const absent: string[] = [];
  for (const name of networks) if (!(await inventory.hasNetwork(name))) absent.push(`the network ${name}`);
  for (const name of volumes) if (!(await inventory.hasVolume(name))) absent.push(`the volume ${name}`);
  return absent;
}
