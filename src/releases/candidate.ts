import type { Assessment } from "../incident/assessment.ts";
import { describeRelease, type Place, releaseId, replay } from "../incident/replay.ts";
import { isUp, realName } from "../incident/selection.ts";
import { fingerprint } from "../model/fingerprint.ts";
import type { Service } from "../model/policy.ts";
import type { Recipe, StoredRelease, Swap, SwapAction } from "../model/release.ts";
import type { Condition } from "../model/report.ts";
import { recordOf } from "../model/state.ts";
import { NO_RELEASE, releaseVerified } from "./swap-conditions.ts";
import type { ReleaseTools } from "./tools.ts";

export interface Candidate {
  verified: Condition;
  /** Set when it is verified. */
  plan?: { swap: Swap; recipes: Recipe[] };
}

/** The newest known-good release that can take the service's place, or why the newest cannot. */
export async function findCandidate(
  action: SwapAction,
  service: Service,
  known: Assessment,
  tools: ReleaseTools,
): Promise<Candidate> {
  const { releaseStore, reader, inventory, store, clock } = tools;
  const stored = releaseStore.releases(service.name);
  if (stored.length === 0) return { verified: NO_RELEASE };

  // Every running container is looked at, since any of them may hold a port.
  const assessment = { ...known, snapshot: await reader.snapshot((listed) => listed.filter(isUp)) };
  const { containers, snapshot, memory } = assessment;
  const present = await Promise.all(containers.map(({ id }) => inventory.recipe(id, snapshot.listed)));
  const failingId = present[0] && releaseId(containers[0]?.imageId ?? "", present[0]);
  const bad = recordOf(store.read(), service.name).releases?.bad.map(({ id }) => id) ?? [];
  const isFailing = ({ release }: StoredRelease): boolean => release.id === failingId;
  // What fails now is the very release that ran well, so an older one on today's data would only add a risk.
  const unchanged = stored[0] && isFailing(stored[0]);
  const sound = unchanged ? stored.slice(0, 1) : stored.filter(({ release }) => !bad.includes(release.id));

  // Stand-ins are found by this alone, and two services may be swapped in the same millisecond.
  const id = Math.floor(clock.nowMs()).toString(36) + fingerprint(service.name, 8);
  let refusal: Condition | undefined;
  for (const each of sound) {
    const { release } = each;
    const places: Place[] =
      containers.length > 0
        ? containers.map((container, index) => ({ name: realName(container), present: present[index] }))
        : release.recipes.map(({ name }, _, all) => ({
            name,
            mounts: all.length === 1 ? memory.lastRan?.mounts : undefined,
          }));
    const recipes = each.intact
      ? places.map((place) => replay(release, place, id, clock.nowMs() + service.emergencyExpiryMs))
      : [];
    const verified = releaseVerified({
      stored: each,
      recipes,
      present,
      assessment,
      image: each.intact ? await inventory.image(release.imageId) : undefined,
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
    const swap: Swap = {
      id,
      service: service.name,
      action,
      phase: "swapping",
      release: describeRelease(release),
      imageId: release.imageId,
      slots,
    };
    return { verified, plan: { swap, recipes } };
  }
  return {
    verified: refusal ?? { ...NO_RELEASE, reason: "every recorded release has since failed its checks" },
  };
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
