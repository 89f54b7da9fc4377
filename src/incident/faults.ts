import type { Repair } from "../model/action.ts";
import type { Fault } from "../model/diagnosis.ts";

interface FaultRow {
  /** The kinds of repair that can cure it. */
  fits: Repair["kind"][];
  /** Why heal stops, where no allowed repair fits. */
  nothingFits?: string;
  /** No container of the service runs properly. */
  down?: boolean;
  /** It fails while it runs, as many services at once do when they share a cause. */
  whileRunning?: boolean;
  /** The cause is known and lies outside the release, so dependencies are not asked and the release is not blamed. */
  explained?: boolean;
  /** The engine cannot see it, so a fresh look only checks that nothing has moved. */
  hidden?: boolean;
  /** Each remedy gets one try, whatever `attempts` says. */
  once?: boolean;
}

const OF_RUNNING: Repair["kind"][] = ["restart", "exec", "run", "redeploy", "swap"];

export const FAULTS: Record<Fault, FaultRow> = {
  down: { fits: ["start", "run", "redeploy", "swap"], down: true },
  missing: { fits: ["run", "redeploy", "swap"], down: true, nothingFits: "there is no container to start" },
  "crash-loop": {
    fits: ["run", "redeploy", "swap"],
    down: true,
    nothingFits: "Docker is already restarting it, and another restart would only reset its back-off",
  },
  unhealthy: { fits: OF_RUNNING, whileRunning: true },
  http: { fits: OF_RUNNING, whileRunning: true, hidden: true },
  page: { fits: OF_RUNNING, hidden: true },
  degraded: { fits: ["restart", "exec", "run"], hidden: true, explained: true },
  "network-cut": { fits: ["restart"], explained: true },
  path: {
    fits: [],
    whileRunning: true,
    hidden: true,
    explained: true,
    nothingFits:
      "the fault lies between the URL and the container, so a repair of the container would not help",
  },
  upstream: { fits: ["restart", "exec", "run"], hidden: true, explained: true, once: true },
  "restart-due": { fits: ["restart"], hidden: true, explained: true, once: true },
  unwanted: { fits: ["swap"], hidden: true, explained: true },
  ambiguous: { fits: [], explained: true, nothingFits: "a repair might undo what a person wanted" },
};
