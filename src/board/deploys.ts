import type { Ran } from "../model/history.ts";
import { imageText } from "../model/history.ts";
import type { Release } from "../model/release.ts";
import { isWell, type ServiceState } from "../model/report.ts";
import type { DeployedService } from "../store/last-deploy.ts";
import type { DeployView, ReleaseView } from "./shapes.ts";

/** A verdict is of one container at one time. */
export function deployView(
  deploy: DeployedService,
  state: ServiceState | undefined,
  ran: Ran[] = [],
): DeployView {
  const causes: [string, boolean][] = [
    ["it is no longer watched", state === undefined],
    ["another container has taken its place since", (ran.at(-1)?.createdAtMs ?? 0) > deploy.atMs],
    ["it has failed since", isWell(deploy.state) && (state === "failing" || state === "emergency")],
    ["it has recovered since", !isWell(deploy.state) && isWell(state)],
  ];
  return { ...deploy, outdated: causes.find(([, applies]) => applies)?.[0] };
}

/** One row for each image that the service has run or could go back to, newest first. */
export function releaseViews(ran: Ran[], knownGood: Release[]): ReleaseView[] {
  const rows = new Map<string, ReleaseView>();
  for (const { image, imageId, createdAtMs } of ran) {
    // A stand-in is made from an id, which says less than the name that the image was deployed under.
    const name = rows.get(imageId)?.image ?? imageText(image, imageId);
    rows.set(imageId, {
      image: name,
      atMs: createdAtMs,
      marks: imageId === ran.at(-1)?.imageId ? ["current"] : [],
    });
  }
  for (const { origin, imageId, recordedAtMs } of knownGood) {
    const { atMs = recordedAtMs, marks = [] } = rows.get(imageId) ?? {};
    const image = imageText(origin.name, imageId);
    rows.set(imageId, { image, atMs, marks: [...new Set([...marks, "known good"])] });
  }
  return [...rows.values()].sort((a, b) => b.atMs - a.atMs);
}
