import type { EngineReader } from "../docker/reader.ts";
import { rosterOf } from "../incident/roster.ts";
import { membersOf } from "../incident/selection.ts";
import type { ContainerSummary } from "../model/container.ts";
import { HealError } from "../model/error.ts";
import type { Job } from "../model/job.ts";
import type { Policy } from "../model/policy.ts";
import type { Scrub } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";
import { formatSpan, HOUR } from "../model/time.ts";
import { describeInvocation, invocationOf } from "./command-line.ts";
import { readProcessFacts } from "./process-facts.ts";
import { isStrayContainer, type StrayRules, strayProcesses } from "./strays.ts";

const MOST_NOTES = 10;

interface Lookout {
  policy: Policy;
  reader: EngineReader;
  ownIds: string[];
  scrub: Scrub;
}

/** A sentence for each script and one-off container that has run for long and that nobody registered. */
export async function reportStrays(lookout: Lookout, jobs: Job[]): Promise<string[]> {
  const { policy, scrub } = lookout;
  const all = readProcessFacts();
  const rules: StrayRules = {
    afterMs: policy.jobs?.strayAfterMs ?? HOUR,
    ignore: policy.jobs?.ignore ?? [],
    sessions: jobs.flatMap(({ leader }) => leader?.pid ?? []),
    self: all.find(({ pid }) => pid === process.pid) ?? { pid: process.pid, cgroup: "" },
  };
  const scripts = strayProcesses(all, rules).map(({ pid, argv, ageMs }) => {
    const what = oneLine(scrub(describeInvocation(invocationOf(argv))));
    return unregistered(`The script ${what} (pid ${pid})`, ageMs);
  });
  const jobCommands = all.filter(({ session }) => rules.sessions.includes(session)).map(({ argv }) => argv);
  return [
    ...few(scripts, "scripts"),
    ...few(await strayContainers(lookout, jobCommands, rules), "containers"),
  ];
}

async function strayContainers(
  { policy, reader, ownIds }: Lookout,
  jobCommands: string[][],
  rules: StrayRules,
): Promise<string[]> {
  const unwatched = (listed: ContainerSummary[]): ContainerSummary[] => {
    const known = new Set(
      rosterOf(policy, listed).flatMap(({ service }) => membersOf(service.selector, listed)),
    );
    return listed.filter(
      (each) => each.status === "running" && !known.has(each) && !ownIds.some((id) => each.id.startsWith(id)),
    );
  };
  try {
    const { listed, inspected, atMs } = await reader.snapshot(unwatched);
    return unwatched(listed)
      .flatMap(({ id }) => inspected.get(id) ?? [])
      .filter((container) => isStrayContainer(container, jobCommands, rules, atMs))
      .map(({ name, startedAtMs = atMs }) =>
        unregistered(`The one-off container ${name}`, atMs - startedAtMs),
      );
  } catch (error) {
    if (!(error instanceof HealError)) throw error;
    return [`One-off containers could not be looked for: ${error.problem}`];
  }
}

function unregistered(what: string, ageMs: number): string {
  return `${what} has run for ${formatSpan(ageMs)} with no limit: start it with \`heal job run\`, or add it to jobs.ignore.`;
}

function few(notes: string[], what: string): string[] {
  const more = notes.length - MOST_NOTES;
  return more > 0 ? [...notes.slice(0, MOST_NOTES), `More ${what} that nobody registered: ${more}.`] : notes;
}
