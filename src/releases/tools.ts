import type { Inventory } from "../docker/inventory.ts";
import type { EngineReader } from "../docker/reader.ts";
import type { PageBaseline, PageCheck, PageResult } from "../model/page.ts";
import type { ReleaseStore } from "../model/release.ts";
import type { StateStore } from "../model/state.ts";
import type { Clock } from "../model/time.ts";

/** The part of a run that work on releases needs. */
export interface ReleaseTools {
  reader: EngineReader;
  inventory: Inventory;
  releaseStore: ReleaseStore;
  store: StateStore;
  clock: Clock;
  signal: AbortSignal;
  checkPages(
    pages: { check: PageCheck; baseline?: PageBaseline }[],
    signal: AbortSignal,
  ): Promise<PageResult[]>;
}
