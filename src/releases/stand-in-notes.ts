import { isStandIn } from "../incident/selection.ts";
import type { Container } from "../model/container.ts";
import type { Release } from "../model/release.ts";
import { describeImage } from "./replay.ts";

/** What a person has to know before the next deploy, when an earlier release has taken the place of `replaced`. */
export function standInNotes(release: Release, replaced: Container | undefined): string[] {
  const notes: string[] = [];
  // No deploy brings a stand-in back.
  const failed = replaced && !isStandIn(replaced) ? replaced : undefined;
  if (failed && failed.imageId !== release.imageId) {
    notes.push(
      `The failed image is ${describeImage(failed.imageName, failed.imageId)}. Deploying ${failed.imageName} again unchanged, as \`docker compose up\` would, brings the bad release back.`,
    );
  } else if (failed) {
    notes.push(
      "The failed release has the same image and other settings. Deploying those again, as `docker compose up` would, brings it back.",
    );
  }
  if (release.schema === undefined) {
    notes.push(
      "The old release now runs on today's data. With no heal.schema label, heal cannot tell whether that was migrated since.",
    );
  }
  return notes;
}
