import type { Gate } from "../gate/gate.ts";
import { guardNames } from "../incident/image-guard.ts";
import { withRejected } from "../incident/service-history.ts";
import type { Container, ContainerSummary } from "../model/container.ts";
import { SCHEMA } from "../model/labels.ts";
import type { PageResult } from "../model/page.ts";
import type { Service } from "../model/policy.ts";
import type { Image, Release } from "../model/release.ts";
import { editRecord } from "../model/state.ts";
import { captureRecipes, findHooks } from "./fidelity.ts";
import { pageKey } from "./pages.ts";
import { describeRelease, releaseId } from "./replay.ts";
import type { ReleaseTools } from "./tools.ts";

const RELEASES_KEPT = 3;

export async function idOf(
  container: Container,
  listed: ContainerSummary[],
  { inventory }: Pick<ReleaseTools, "inventory">,
): Promise<string> {
  return releaseId(container.imageId, await inventory.recipe(container.id, listed));
}

export function markBad(
  service: string,
  id: string,
  { imageName, imageId }: Container,
  reason: string,
  { store }: ReleaseTools,
): void {
  store.change(({ state, nowMs, audit }) => {
    const record = editRecord(state, service);
    if (!record.releases?.bad.some((each) => each.id === id))
      audit({ kind: "release", service, text: `release ${id} is bad: ${reason}` });
    record.releases = withRejected(record.releases, { id, atMs: nowMs, reason, imageName, imageId });
  });
}

/** Saves what these containers run as known-good. Gives the reason if it cannot. */
export async function recordRelease(
  service: Service,
  containers: [Container, ...Container[]],
  listed: ContainerSummary[],
  sharers: string[],
  pages: PageResult[],
  tools: ReleaseTools & { gate: Gate },
): Promise<string | undefined> {
  const { inventory, releaseStore, store, clock, gate } = tools;
  const [first] = containers;
  const image = await inventory.image(first.imageId);
  if (!image) return `the engine no longer has its image, ${first.imageName}`;
  const seen = releaseStore.firstSight(service.name);
  const isSeen = containers.some(({ id }) => id === seen?.containerId);
  const hooks = seen && isSeen ? seen : await findHooks(first, inventory);
  const captured = await captureRecipes(containers, listed, hooks, inventory);
  const keyed = service.pages.map((check, index) => ({ key: pageKey(check), page: pages[index] }));
  const release: Release = {
    id: await idOf(first, listed, tools),
    service: service.name,
    recordedAtMs: clock.nowMs(),
    imageId: image.id,
    origin: { name: first.imageName, digests: image.digests },
    platform: { image: image.platform, engine: await inventory.platform() },
    schema: first.labels[SCHEMA],
    ...captured,
    sharers,
    pageErrors: Object.fromEntries(keyed.map(({ key, page }) => [key, page?.errors ?? []])),
    pageTraits: Object.fromEntries(keyed.map(({ key, page }) => [key, page?.traits])),
  };
  releaseStore.save(
    release,
    new Map(keyed.flatMap(({ key, page }) => (page?.screenshot ? [[key, page.screenshot]] : []))),
  );
  store.change(({ state, audit }) => {
    const record = editRecord(state, service.name);
    const { bad = [], warned = {} } = record.releases ?? {};
    record.releases = {
      recorded: recordedKey(service, first, sharers),
      bad: bad.filter(({ id }) => id !== release.id),
      warned,
    };
    audit({
      kind: "release",
      service: service.name,
      text: `${describeRelease(release)} is known-good`,
      data: { id: release.id },
    });
  });

  const releases = releaseStore.releases(service.name).map((each) => each.release);
  const kept = [release, ...releases.filter(({ id }) => id !== release.id)].slice(0, RELEASES_KEPT);
  for (const old of releases.filter(({ id }) => !kept.some((each) => each.id === id))) {
    if (old.imageId && !kept.some(({ imageId }) => imageId === old.imageId)) {
      await gate.perform(
        { kind: "release-image", imageId: old.imageId },
        { service: service.name, reason: `only the last ${RELEASES_KEPT} releases are kept` },
      );
    }
    releaseStore.discard(old);
  }
  return undefined;
}

/** A release is recorded again when its container, the policy's pages or those that share its data change. */
export function recordedKey(service: Service, container: Container, sharers: string[]): string {
  return JSON.stringify([container.id, service.pages.map(pageKey), sharers]);
}

export interface Inspection {
  /** Images that are there but lack their tag or placeholder. */
  unguarded: Image[];
  /** What has become of a release, by its id. */
  lost: Map<string, string>;
}

export async function inspectReleases(
  service: string,
  listed: ContainerSummary[],
  { releaseStore, inventory }: ReleaseTools,
): Promise<Inspection> {
  const images = new Map<string, Image>();
  const lost = new Map<string, string>();
  for (const { release, intact } of releaseStore.releases(service)) {
    const image = intact ? await inventory.image(release.imageId) : undefined;
    if (!image)
      lost.set(
        release.id,
        `${describeRelease(release)} is lost: ${intact ? "its image is gone" : "its file has been altered"}`,
      );
    else images.set(image.id, image);
    if (image && release.unfaithful)
      lost.set(release.id, `${describeRelease(release)} cannot be replayed: ${release.unfaithful}`);
  }
  const running = releaseStore.firstSight(service)?.imageId;
  const young = running && !images.has(running) ? await inventory.image(running) : undefined;
  const unguarded = [...images.values(), ...(young ? [young] : [])].filter(({ id, tags }) => {
    const { tag, placeholder } = guardNames(service, id);
    return !tags.includes(tag) || !listed.some(({ name }) => name === placeholder);
  });
  return { unguarded, lost };
}
