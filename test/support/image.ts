import { succeed } from "./process.ts";
import { checkoutPath } from "./sandbox.ts";

export const APP_IMAGE = "heal-app";

/** Packs test/fixtures/app, and any further programs of this machine, for `docker import`. */
export async function writeImageArchive(file: string, ...programs: string[]): Promise<void> {
  await succeed(["sh", "-c", '"$@" >"$0"', file, checkoutPath("scripts/fixture-image.sh"), ...programs]);
}
