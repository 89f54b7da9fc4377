import { fileURLToPath } from "node:url";

/** The imports of heal's source that get machine.ts instead. */
export const REPLACED = {
  find: /^\.\.\/(store\/process|store\/process-group|checks\/disk|reconcile\/learn)\.ts$/,
  replacement: fileURLToPath(new URL("machine.ts", import.meta.url)),
};
