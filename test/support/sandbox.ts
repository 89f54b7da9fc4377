import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const checkoutPath = (path: string): string =>
  fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** A path in the private directory of this run, which scripts/with-engine.sh makes. */
export function sandboxPath(...parts: string[]): string {
  const root = process.env.HEAL_SANDBOX;
  if (!root) {
    throw new Error(
      "The engine tests need their throwaway Docker engine.\nRun them with scripts/test.sh, or the unit tests alone with: npm run test:unit",
    );
  }
  return join(root, ...parts);
}
