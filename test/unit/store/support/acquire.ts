import type { StateDirectory } from "../../../../src/store/directory.ts";
import { FileLeases } from "../../../../src/store/leases.ts";

/** What a watchdog pass does at its start. */
export async function acquire(directory: StateDirectory, runMs = 600_000) {
  const leases = new FileLeases(directory);
  const [takeover] = await leases.sweep();
  const result = leases.openAlone("watch", runMs);
  return "pid" in result
    ? { kind: "busy" as const, holder: result, overdue: result.overdue === true, takeover }
    : { kind: "acquired" as const, lease: result, takeover };
}
