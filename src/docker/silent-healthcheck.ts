import { silencedPrograms } from "../model/command-failure.ts";
import type { Container } from "../model/container.ts";
import { isEngineTrouble } from "../model/error.ts";
import { SECOND } from "../model/time.ts";
import type { Connection } from "./connection.ts";
import { execIn } from "./exec.ts";

const NONE_FOUND = 127;
const FIND_ANY = `for each; do command -v "$each" && exit 0; done; exit ${NONE_FOUND}`;
const MOST_REMEMBERED = 1000;

/** `curl URL 2>/dev/null || exit 1` fails without a word where there is no curl, so the container's shell is asked. */
export class SilentHealthchecks {
  /** The ids of those that have their program, or could not be asked. */
  private readonly settled = new Set<string>();

  constructor(private readonly connection: Connection) {}

  async explain(container: Container): Promise<Container> {
    const { id, status, health } = container;
    if (status !== "running" || health?.status !== "unhealthy" || this.settled.has(id)) return container;
    const programs = silencedPrograms(health.check?.command ?? []);
    if (programs.length === 0 || health.probes.some(({ passed, output }) => passed || output))
      return container;

    const argv = ["/bin/sh", "-c", FIND_ANY, "sh", ...programs];
    const result = await execIn(this.connection, {
      containerId: id,
      argv,
      timeoutMs: SECOND,
      invokedBy: "check",
    }).catch((error) => {
      if (!isEngineTrouble(error)) throw error;
    });
    if (result?.kind === "exited" && result.exitCode === NONE_FOUND) {
      const output = `${programs.join(", ")}: not found`;
      const probes = health.probes.map((probe) => ({ ...probe, output, couldNotRun: true }));
      return { ...container, health: { ...health, probes } };
    }
    if (this.settled.size >= MOST_REMEMBERED) this.settled.clear();
    this.settled.add(id);
    return container;
  }
}
