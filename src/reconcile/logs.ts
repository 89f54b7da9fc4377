import { condense } from "../incident/condense.ts";
import { errorShapes, evidenceOf } from "../incident/lessons.ts";
import type { Seen } from "../incident/observation.ts";
import { ruleFor, symptomOf } from "../incident/rules.ts";
import type { Container } from "../model/container.ts";
import type { Failing } from "../model/diagnosis.ts";
import { isEngineTrouble } from "../model/error.ts";
import type { Evidence, Rule } from "../model/rule.ts";
import { scrubberFor } from "../model/secrets.ts";
import { incidentOf, type ServiceRecord } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";
import type { Ports } from "./ports.ts";

type Reader = Pick<Ports, "inventory" | "scrub" | "clock">;

/** How far before a failure its log is read. */
const LEAD_MS = 10 * MINUTE;
/** A container may write its first line just before the engine notes its start. */
const RUN_SLACK_MS = 100;

/** The log of the container at fault, short and scrubbed. Lines from a time when it was sound say nothing of this failure. */
export async function condensedLog(
  { diagnosis, assessment, memory }: Seen,
  reader: Reader,
): Promise<string | undefined> {
  const container = (diagnosis.kind === "failing" && diagnosis.targets[0]) || assessment.containers[0];
  if (!container) return undefined;
  const failedMs = Math.min(
    memory.failingSinceMs ?? Number.POSITIVE_INFINITY,
    endOf(container, reader.clock.nowMs()),
  );
  const { recoveredAtMs = 0, provenAtMs = 0 } = memory;
  const soundAtMs = Math.min(provenAtMs, failedMs) - MINUTE;
  const log = await read(container, reader, Math.max(recoveredAtMs, soundAtMs, failedMs - LEAD_MS));
  return condense(log, scrubberFor(container, reader.scrub)) || undefined;
}

/** The signed rule for this failure. The log is read before a repair only where a rule asks for it. */
export async function findRule(
  service: string,
  record: ServiceRecord,
  failing: Failing,
  ports: Reader & Pick<Ports, "rulebook" | "store">,
): Promise<Rule | undefined> {
  const symptom = symptomOf(failing);
  const rules = ports.rulebook
    .active(ports.store.read())
    .filter(({ when }) => when.service === service && when.symptom === symptom);
  const [container] = failing.targets;
  const earlier = incidentOf(record, failing.finding?.key)?.evidence?.log;
  const shapes =
    container && rules.some(({ when }) => when.log)
      ? errorShapes(
          await logBefore(container, ports.clock.nowMs(), ports),
          scrubberFor(container, ports.scrub),
        )
      : [];
  return ruleFor(rules, service, symptom, [...shapes.map(({ name }) => name), ...(earlier ? [earlier] : [])]);
}

/** What the container showed when its incident opened. */
export async function evidenceAt(container: Container, atMs: number, reader: Reader): Promise<Evidence> {
  return evidenceOf(
    container,
    await logBefore(container, atMs, reader),
    scrubberFor(container, reader.scrub),
  );
}

function logBefore(container: Container, atMs: number, reader: Reader): Promise<string> {
  const sinceMs = Math.max(container.startedAtMs ?? 0, endOf(container, atMs) - LEAD_MS) - RUN_SLACK_MS;
  return read(container, reader, sinceMs, atMs);
}

function endOf({ status, finishedAtMs }: Container, atMs: number): number {
  return status === "exited" ? Math.min(atMs, finishedAtMs ?? atMs) : atMs;
}

/** A log only adds to what heal knows, so failing to read it is no error. */
function read(
  container: Container,
  { inventory }: Reader,
  sinceMs: number,
  untilMs?: number,
): Promise<string> {
  return inventory.log(container, sinceMs, untilMs).catch((error) => {
    if (!isEngineTrouble(error)) throw error;
    return "";
  });
}
