import type { Finding } from "../check.ts";
import type { Endpoint } from "./converse.ts";

/** One store, in one run of its container. */
export interface Server extends Endpoint {
  /** Names it in what a protocol remembers between probes. */
  key: string;
  /** Nothing casts doubt on it, so its log may be spared. */
  routine: boolean;
  nowMs: number;
}

export interface Protocol {
  probe(server: Server): Promise<Finding>;
  /** For a store that opens its port only once it is ready: the log lines that begin and end that time. */
  startup?: { begins: RegExp; ends: RegExp };
}
