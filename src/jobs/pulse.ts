import { constants } from "node:fs";
import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job, Pulse } from "../model/job.ts";
import type { Scrub } from "../model/secrets.ts";
import { SECOND } from "../model/time.ts";
import type { StateDirectory } from "../store/directory.ts";
import { uptimeMs } from "../store/process.ts";
import { seal } from "../store/sealed.ts";
import type { OutputMeter } from "./output-meter.ts";
import { pulseFile } from "./registry.ts";

const LONGEST_PERIOD_MS = 5 * SECOND;
const SHORTEST_PERIOD_MS = 100;
/** Never created here: the registry has given it the directory's owner and mode, and removes it at the end. */
const IN_PLACE = constants.O_WRONLY | constants.O_NOFOLLOW;
/** More than the registry's first pulse takes. */
const FEWEST_BYTES = 512;

/** Tells the smart pass what the output shows. It takes no lock and blocks nothing, so a sick disk costs the job nothing. */
export async function keepPulse(
  job: Job,
  meter: OutputMeter,
  { directory, scrub }: { directory: StateDirectory; scrub: Scrub },
  over: AbortSignal,
  failed: (error: unknown) => void,
): Promise<void> {
  const periodMs = Math.max(SHORTEST_PERIOD_MS, Math.min(LONGEST_PERIOD_MS, job.stallMs / 4));
  let movedUpMs = job.startedUpMs;
  let bytes = FEWEST_BYTES;
  while (await sleep(periodMs, true, { signal: over }).catch(() => false)) {
    try {
      const atUpMs = uptimeMs();
      if (meter.moved()) movedUpMs = atUpMs;
      const pulse: Pulse = { id: job.id, atUpMs, movedUpMs, excerpt: meter.excerpt(scrub) };
      const text = seal("pulse", pulse);
      // Spaces cover the one before. Truncating would show a reader an empty file, and so a silent wrapper.
      bytes = Math.max(bytes, Buffer.byteLength(text));
      const padded = text + " ".repeat(bytes - Buffer.byteLength(text));
      await writeFile(directory.path(pulseFile(job.name)), padded, { flag: IN_PLACE });
    } catch (error) {
      failed(error);
    }
  }
}
