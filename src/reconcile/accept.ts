import { keepsReleases } from "../incident/allowlist.ts";
import type { Seen } from "../incident/observation.ts";
import { isStandIn } from "../incident/selection.ts";
import { editRecord } from "../model/state.ts";
import { guardImages } from "../releases/known-good.ts";
import { judgePages } from "../releases/pages.ts";
import { idOf, recordRelease } from "../releases/recording.ts";
import { describeImage } from "../releases/replay.ts";
import { claimByHand } from "./by-hand.ts";
import { lookAt } from "./look-at.ts";
import { Observer } from "./observer.ts";
import { type Refusal, refused } from "./rollback-plan.ts";
import type { Run } from "./run.ts";

export interface Accepted {
  kind: "accepted";
  id: string;
  image: string;
  /** What its pages were found to do, and which now counts as usual. */
  pageFaults: string[];
}

/** Records the running release as known-good on a person's word: with no soak, and whatever its pages show. */
export async function accept(
  run: Run,
  name: string,
  by: string,
  waitMs: number,
): Promise<Accepted | Refusal> {
  const { ports, records, gate, signal } = run;
  await claimByHand(run, [name], waitMs);
  const { seen } = await lookAt(name, new Observer(ports, records, signal));
  const { service } = seen.subject;
  const { listed } = seen.assessment.snapshot;
  const [first, ...others] = seen.assessment.serving;
  const refusal = obstacleTo(seen);
  if (refusal || !first) return refusal ?? refused("no container of it runs", `heal explain ${name}`);

  const pages = seen.pages.length > 0 ? seen.pages : await judgePages(service, { ...ports, signal });
  const unjudged = pages.find(({ verdict }) => verdict === "unknown");
  if (unjudged) return refused(unjudged.detail, "heal doctor");
  const accepted: Accepted = {
    kind: "accepted",
    id: await idOf(first, listed, ports),
    image: describeImage(first.imageName, first.imageId),
    pageFaults: pages.flatMap(({ verdict, detail }) => (verdict === "fail" ? [detail] : [])),
  };
  if (!gate) return accepted;

  const tools = { ...ports, gate, signal };
  const problem = await recordRelease(
    service,
    [first, ...others],
    listed,
    seen.memory.data?.sharers ?? [],
    pages,
    tools,
  );
  if (problem) return refused(problem, "deploy it again, so that the engine has its image");
  await records.write(({ state, audit }) => {
    const record = editRecord(state, name);
    const { recording: _settled, ...warned } = record.releases?.warned ?? {};
    record.releases = { bad: [], ...record.releases, warned };
    audit({
      kind: "release",
      service: name,
      text: `${accepted.image} accepted by ${by}`,
      data: { id: accepted.id },
    });
  });
  for (const warning of Object.values(await guardImages(seen, tools))) ports.log.warn(`${name}: ${warning}`);
  return accepted;
}

function obstacleTo({ subject: { service }, assessment, diagnosis }: Seen): Refusal | undefined {
  const { containers, serving } = assessment;
  if (!keepsReleases(service))
    return refused(
      "heal keeps no releases of it",
      `give ${service.name} \`allow: [rollback]\` in the policy`,
    );
  if (containers.some(isStandIn))
    return refused(
      "a stand-in runs, and its release is known-good already",
      `deploy the release that you mean, then: heal releases accept ${service.name}`,
    );
  if (new Set(serving.map(({ imageId }) => imageId)).size > 1)
    return refused("its replicas run different images", "finish the deploy, then try again");
  const passes = diagnosis.kind === "healthy" || (diagnosis.kind === "failing" && diagnosis.fault === "page");
  return passes
    ? undefined
    : refused(`it does not pass its checks (${diagnosis.reason})`, `heal explain ${service.name}`);
}
