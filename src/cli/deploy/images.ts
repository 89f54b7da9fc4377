import { type DeployImages, imageText } from "../../model/history.ts";
import type { LoopReport } from "../../model/report.ts";
import type { StateDirectory } from "../../store/directory.ts";
import { readTimelines } from "../../store/history/files.ts";
import { FileReleaseStore } from "../../store/release-store.ts";

/** By service: what the first check looked at, and the known-good release of that time or else what ran before. */
export function imagesOf({ services }: LoopReport, directory: StateDirectory): Map<string, DeployImages> {
  const timelines = readTimelines(directory);
  const store = new FileReleaseStore(directory);
  return new Map(
    services.map(({ name, iterations = [] }) => {
      const checkedAtMs = iterations[0]?.atMs ?? Number.POSITIVE_INFINITY;
      const ran = timelines.get(name)?.ran?.filter(({ seenAtMs }) => seenAtMs <= checkedAtMs) ?? [];
      const [deployed, previous] = ran.toReversed();
      const good = store
        .releases(name)
        .find(({ intact, release }) => intact && release.recordedAtMs <= checkedAtMs)?.release;
      const images: DeployImages = {
        Deployed: deployed && imageText(deployed.image, deployed.imageId),
        ...(good
          ? { "Known good": imageText(good.origin.name, good.imageId) }
          : { Before: previous && imageText(previous.image, previous.imageId) }),
      };
      return [name, images];
    }),
  );
}
