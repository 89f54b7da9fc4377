import type { VariablesFile } from "../../config/variables-file.ts";
import type { Inventory } from "../../docker/inventory.ts";
import type { EngineReader } from "../../docker/reader.ts";
import type { HealError } from "../../model/error.ts";
import type { Policy } from "../../model/policy.ts";
import type { State } from "../../model/state.ts";
import type { Clock } from "../../model/time.ts";
import type { StateDirectory } from "../../store/directory.ts";
import type { Installed } from "./installed.ts";

export interface EngineView {
  address: string;
  reader: EngineReader;
  inventory: Inventory;
}

/** How heal is set up on this host: all that an examination may look at. */
export interface Setup {
  /** Unset when it is `invalid`. */
  policy?: Policy;
  invalid?: HealError;
  directory: StateDirectory;
  /** Unset when it cannot be read, which the examination of the state reports. */
  stateIfUsable(): State | undefined;
  readState(): State;
  openEngine(): EngineView;
  installed: Installed[];
  variables: VariablesFile;
  /** The program and arguments that start heal. */
  command: string[];
  clock: Clock;
  root?: string;
  notify?: boolean;
  dryRun?: boolean;
}
