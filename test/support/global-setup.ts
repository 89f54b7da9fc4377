import { existsSync } from "node:fs";
import { writeImageArchive } from "./image.ts";
import { sandboxPath } from "./sandbox.ts";

export default async function setup(): Promise<void> {
  if (!existsSync(sandboxPath("bin", "heal"))) throw new Error("heal is not built.\nRun: npm run build");
  await writeImageArchive(sandboxPath("app.tar"));
}
