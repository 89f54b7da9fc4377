import { keepsReleases } from "../../incident/allowlist.ts";
import { serviceNamed, watchedServices } from "../../incident/roster.ts";
import { containersOf, membersOf } from "../../incident/selection.ts";
import type { ContainerSummary } from "../../model/container.ts";
import { isEngineTrouble } from "../../model/error.ts";
import type { Policy, Service } from "../../model/policy.ts";
import type { ReleaseStore } from "../../model/release.ts";
import { scrubberOf } from "../../model/secrets.ts";
import { recordOf, type State } from "../../model/state.ts";
import { oneLine } from "../../model/text.ts";
import { formatInstant, formatSpan } from "../../model/time.ts";
import { type Overview, overviewOf, type ReleaseEntry } from "../../releases/overview.ts";
import { runningRelease } from "../../releases/running.ts";
import { FileReleaseStore } from "../../store/release-store.ts";
import { openEngine } from "../engine.ts";
import type { GlobalOptions } from "../options.ts";
import { colors, print, printJson } from "../output.ts";
import { findStateSetting, readState, requireServices } from "../setting.ts";
import { releaseJson } from "../status-json.ts";

export async function releasesCommand(options: GlobalOptions, [only]: string[]): Promise<number> {
  const setting = findStateSetting(options);
  const { policy, directory } = setting;
  const store = new FileReleaseStore(directory);
  const held = [...store.holdings().keys()];
  if (only !== undefined && !held.includes(only)) await requireServices([only], setting);
  const state = readState(directory);
  const seen = policy ? await lookAtReleases(policy, state, store, only) : new Map<string, Overview>();
  const names = only === undefined ? [...new Set([...seen.keys(), ...held])].sort() : [only];
  const all = names.map((name) => ({
    name,
    ...(seen.get(name) ?? overviewOf(name, recordOf(state, name), store)),
  }));

  if (options.json) {
    const services = all.map(({ name, releases, target, standIn }) => ({
      name,
      stand_in: standIn ?? null,
      rollback_target: releaseJson(target),
      releases: releases.map(releaseJson),
    }));
    printJson({ services });
  } else if (all.length === 0)
    print(["heal keeps no releases. It does for services that allow `rollback` or `emergency`."]);
  else print(all.flatMap(({ name, ...overview }) => ["", ...releaseLines(name, overview, policy)]).slice(1));
  return 0;
}

/** With what runs now, and which images are gone. Empty while the engine is away. */
async function lookAtReleases(
  policy: Policy,
  state: State,
  releaseStore: ReleaseStore,
  only?: string,
): Promise<Map<string, Overview>> {
  try {
    const { reader, inventory } = openEngine(scrubberOf(policy.secrets));
    const chosen = (listed: ContainerSummary[]): Service[] =>
      watchedServices(policy, listed, state).filter(
        (service) => keepsReleases(service) && service.name === (only ?? service.name),
      );
    const snapshot = await reader.snapshot((listed) =>
      chosen(listed).flatMap(({ selector }) => membersOf(selector, listed)),
    );
    const overviews = chosen(snapshot.listed).map(async ({ name, selector }): Promise<[string, Overview]> => {
      const running = await runningRelease(name, containersOf(selector, snapshot), snapshot.listed, {
        inventory,
        releaseStore,
      });
      const gone: string[] = [];
      for (const { release, intact } of releaseStore.releases(name))
        if (intact && !(await inventory.image(release.imageId))) gone.push(release.imageId);
      return [name, overviewOf(name, recordOf(state, name), releaseStore, running, gone)];
    });
    return new Map(await Promise.all(overviews));
  } catch (error) {
    if (!isEngineTrouble(error)) throw error;
    process.stderr.write(`heal: ${error.problem}\nThis is how things stood at heal's last look.\n`);
    return new Map();
  }
}

function releaseLines(
  name: string,
  { releases, target, standIn }: Overview,
  policy: Policy | undefined,
): string[] {
  const service = policy && serviceNamed(policy, name);
  const none =
    service && keepsReleases(service)
      ? `No known-good release yet. One is recorded once it has passed for ${formatSpan(service.soakMs)}.`
      : "No releases are kept, since the policy allows it neither `rollback` nor `emergency`.";
  const roleOf = (release: ReleaseEntry): string => {
    if (release.running) return standIn ? ", stands in now" : ", deployed now";
    return release === target ? ", rollback target" : "";
  };
  return [
    colors.bold(name),
    ...releases.flatMap((release) => {
      const { id, standing, image, atMs, reason, schema } = release;
      const paint = { "known-good": colors.green, rejected: colors.red, lost: colors.red, new: colors.cyan }[
        standing
      ];
      const details = [image, schema !== undefined && `schema ${schema}`, atMs && formatInstant(atMs)];
      return [
        `  ${id}  ${paint(standing)}${roleOf(release)}`,
        `    ${oneLine(details.filter(Boolean).join(", "))}`,
        ...(reason ? [`    ${oneLine(reason)}`] : []),
      ];
    }),
    ...(releases.every(({ standing }) => standing === "new") ? [`  ${none}`] : []),
  ];
}
