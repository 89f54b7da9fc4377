import type { Inventory } from "../../docker/inventory.ts";
import { keepsReleases } from "../../incident/allowlist.ts";
import { guardNames } from "../../incident/image-guard.ts";
import { declared } from "../../incident/projects.ts";
import { rosterOf, watchedServices } from "../../incident/roster.ts";
import { describeSelector, membersOf } from "../../incident/selection.ts";
import type { Policy, Service } from "../../model/policy.ts";
import type { ReleaseStore } from "../../model/release.ts";
import { counted } from "../../model/text.ts";
import { formatSpan } from "../../model/time.ts";
import { fidelityProblem } from "../../releases/fidelity.ts";
import { describeRelease } from "../../releases/replay.ts";
import type { StateDirectory } from "../../store/directory.ts";
import { FileReleaseStore } from "../../store/release-store.ts";
import { advice, type Finding, fine, problem } from "./finding.ts";
import type { EngineView } from "./setup.ts";

export async function checkEngine(
  { address, reader }: EngineView,
  policy: Policy | undefined,
): Promise<Finding[]> {
  const { listed } = await reader.snapshot(() => []);
  const answers = fine(`The engine at ${address} answers, and has ${counted(listed.length, "container")}.`);
  if (!policy) return [answers];
  if (!rosterOf(policy, listed).some(({ watched }) => watched)) {
    const cure = "Label a container heal=true, or write a policy with: heal init";
    return [answers, problem("There is nothing to watch.", cure)];
  }
  const absent = policy.services.filter(
    ({ selector, oneShot }) => !oneShot && membersOf(selector, listed).length === 0,
  );
  return [
    answers,
    ...absent.map(({ name, selector }) =>
      problem(
        `No container matches ${name} (${describeSelector(selector)}).`,
        "Deploy it, or compare the policy with: docker ps --all",
      ),
    ),
  ];
}

export async function checkReleases(
  open: () => EngineView,
  policy: Policy,
  directory: StateDirectory,
): Promise<Finding[]> {
  if (!declared(policy).some(keepsReleases))
    return [fine("No service allows `rollback` or `emergency`, so none is needed.")];
  const { reader, inventory } = open();
  const { listed } = await reader.snapshot(() => []);
  const services = watchedServices(policy, listed).filter(keepsReleases);
  const names = listed.map(({ name }) => name);
  const releaseStore = new FileReleaseStore(directory);
  return (
    await Promise.all(services.map((service) => releasesOf(service, releaseStore, inventory, names)))
  ).flat();
}

/** A lost release is a problem when it was the newest, since that is the one that heal would start. */
async function releasesOf(
  { name, soakMs }: Service,
  releaseStore: ReleaseStore,
  inventory: Inventory,
  containers: string[],
): Promise<Finding[]> {
  const record = `A pass records what runs once it has been sound for ${formatSpan(soakMs)}: heal watch`;
  const stored = releaseStore.releases(name);
  if (stored.length === 0) {
    return [advice(`${name} has no known-good release to fall back on yet.`, record)];
  }
  return Promise.all(
    stored.map(async ({ release, intact }, index) => {
      const what = `${name}: ${describeRelease(release)}`;
      if (!intact) return problem(`${what} is lost: its file has been altered.`, record);
      const image = await inventory.image(release.imageId);
      if (!image) {
        const cure = `Pull or load that image again, or wait for a newer release. ${record}`;
        return (index === 0 ? problem : advice)(`${what} is lost: its image is gone.`, cure);
      }
      const unfaithful = await fidelityProblem(release);
      if (unfaithful)
        return advice(
          `${what} cannot be replayed: ${unfaithful}.`,
          "Mend that, and deploy it again. heal then records it anew.",
        );
      const { tag, placeholder } = guardNames(name, release.imageId);
      return image.tags.includes(tag) && containers.includes(placeholder)
        ? fine(`${what} is on this host and guarded against pruning.`)
        : advice(
            `${what} is not guarded, so a prune may remove its image.`,
            "The next pass guards it: heal watch",
          );
    }),
  );
}
