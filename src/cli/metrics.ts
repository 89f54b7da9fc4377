import { FactReader } from "../board/facts.ts";
import { metricsText } from "../board/metrics.ts";
import { HealError } from "../model/error.ts";
import type { GlobalOptions } from "./options.ts";
import { findStateSetting } from "./setting.ts";

/** Exits 0 whatever the metrics say, or `> file.tmp && mv` would keep the old file just when it matters. */
export function metricsCommand(options: GlobalOptions): number {
  if (options.json)
    throw new HealError("usage", "--prometheus and --json are two formats.", "Give one of them.");
  const { policy, directory } = findStateSetting(options);
  process.stdout.write(metricsText(new FactReader(directory, () => policy).read(Date.now())));
  return 0;
}
