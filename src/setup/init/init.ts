import { type CheckTools, runChecks } from "../../checks/run.ts";
import type { Inventory } from "../../docker/inventory.ts";
import { ownContainerIds } from "../../docker/own-container.ts";
import type { EngineReader } from "../../docker/reader.ts";
import { HealError } from "../../model/error.ts";
import { COMPOSE_PROJECT } from "../../model/labels.ts";
import type { Service } from "../../model/policy.ts";
import { scrubberOf } from "../../model/secrets.ts";
import { type Clock, SECOND } from "../../model/time.ts";
import { type Draft, draftOf } from "./draft.ts";
import { groupsOf } from "./groups.ts";
import { roleOf } from "./roles.ts";
import { findRoutes } from "./routes.ts";
import { type Survey, survey } from "./survey.ts";
import { policyText } from "./text.ts";

/** Well below a check's own timeout: one that only just passes would soon fail. */
const TRIAL_MS = 1.5 * SECOND;

/** Looks at what runs, and gives the text of a policy for it. */
export async function draftPolicy(
  { reader, inventory }: { reader: EngineReader; inventory: Inventory },
  clock: Clock,
): Promise<string> {
  const snapshot = await reader.snapshot((listed) => listed);
  const groups = groupsOf(snapshot, ownContainerIds());
  if (groups.length === 0) {
    throw new HealError(
      "nothing-to-watch",
      "No container is running, so there is no policy to write.",
      "Start your services, then run `heal init` again.",
    );
  }
  const surveys = await Promise.all(groups.map((group) => survey(group, snapshot, inventory)));
  const projectOf = ({ container }: Survey): string => container.labels[COMPOSE_PROJECT] ?? container.id;
  const services = surveys.map((each) => {
    const neighbours = surveys.filter((other) => other !== each && projectOf(other) === projectOf(each));
    return { ...each, role: roleOf(each, neighbours, snapshot.atMs) };
  });
  const routes = await findRoutes(services);
  const tools = { inventory, clock, scrub: scrubberOf([]) };
  const drafts = await Promise.all(
    services.map((each) => withPassingChecks(draftOf(each, services, routes), tools)),
  );
  return policyText(
    drafts.map((draft) => ({
      ...draft,
      fronts: drafts.filter(({ behind }) => behind === draft.service.name).map(({ service }) => service.name),
    })),
  );
}

/** Each check is made as a pass would make it. One that fails now would have heal restart a sound container. */
async function withPassingChecks(draft: Draft, tools: CheckTools): Promise<Draft> {
  const running = draft.service.containers.filter(({ status }) => status === "running");
  const passing = async <Check>(
    checks: Check[],
    alone: (check: Check) => Pick<Service, "http" | "direct">,
  ): Promise<Check[]> => {
    const trials = checks.map(async (check) => {
      const results = await runChecks(alone({ ...check, timeoutMs: TRIAL_MS }), running, tools);
      return results.every(({ verdict }) => verdict === "pass" || verdict === "starting") ? [check] : [];
    });
    return (await Promise.all(trials)).flat();
  };
  const [urls, direct] = await Promise.all([
    passing(draft.urls, (check) => ({ http: [check], direct: [] })),
    passing(draft.direct, (check) => ({ http: [], direct: [check] })),
  ]);
  return { ...draft, urls, direct, behind: urls.length > 0 ? draft.behind : undefined };
}
