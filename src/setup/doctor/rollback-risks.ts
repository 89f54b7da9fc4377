import { shellWord } from "../../config/shell-word.ts";
import { keepsReleases } from "../../incident/allowlist.ts";
import { guardNames } from "../../incident/image-guard.ts";
import { declared } from "../../incident/projects.ts";
import { serviceNamed, watchedServices } from "../../incident/roster.ts";
import { membersOf } from "../../incident/selection.ts";
import type { ContainerSummary } from "../../model/container.ts";
import { SCHEMA, VOLUMES_OF } from "../../model/labels.ts";
import type { Policy } from "../../model/policy.ts";
import type { ReleaseStore } from "../../model/release.ts";
import type { State } from "../../model/state.ts";
import { listed as inWords } from "../../model/text.ts";
import { FileReleaseStore } from "../../store/release-store.ts";
import { advice, type Finding } from "./finding.ts";
import type { Setup } from "./setup.ts";

/** What could go wrong with a rollback, and what is still kept for services that can have none. */
export async function checkRollbackRisks({
  policy,
  directory,
  openEngine,
  stateIfUsable,
}: Setup): Promise<Finding[]> {
  const store = new FileReleaseStore(directory);
  if (!policy || (!declared(policy).some(keepsReleases) && store.holdings().size === 0)) return [];
  const { listed } = await openEngine().reader.snapshot(() => []);
  return [...withoutSchema(policy, listed), ...leftBehind(policy, listed, store, stateIfUsable())];
}

export function withoutSchema(policy: Policy, listed: ContainerSummary[]): Finding[] {
  const names = watchedServices(policy, listed)
    .filter(keepsReleases)
    .filter(({ selector }) => membersOf(selector, listed).some(({ labels }) => labels[SCHEMA] === undefined))
    .map(({ name }) => name);
  if (names.length === 0) return [];
  return [
    advice(
      `With no ${SCHEMA} label, an old release of ${inWords(names, names.length)} may be started on data that a newer one has migrated.`,
      `Label each ${SCHEMA}=1, and change that whenever a release migrates data so that older ones cannot read it.`,
    ),
  ];
}

export function leftBehind(
  policy: Policy,
  listed: ContainerSummary[],
  store: ReleaseStore,
  state: State | undefined,
): Finding[] {
  // Another policy may share this state directory.
  const isKept = (name: string): boolean =>
    keepsReleases(serviceNamed(policy, name) ?? { allow: [] }) ||
    (state?.services.get(name)?.last?.policyFile ?? policy.file) !== policy.file;
  return [...store.holdings()]
    .filter(([name]) => !isKept(name))
    .map(([name, paths]) => {
      const images = [
        ...store.releases(name).map(({ release }) => release.imageId),
        store.firstSight(name)?.imageId,
      ];
      const guards = [...new Set(images)].flatMap((id) => (id ? [guardNames(name, id)] : []));
      const placeholders = listed
        .filter(
          (each) =>
            each.labels[VOLUMES_OF] === name || guards.some(({ placeholder }) => placeholder === each.name),
        )
        .map((each) => each.name);
      const commands = [
        ["docker rm", placeholders],
        ["docker rmi", guards.map(({ tag }) => tag)],
        ["rm -r", paths.map(shellWord)],
      ] as const;
      return advice(
        `The policy allows ${name} no rollback any more, but heal still keeps its pinned images and saved variables.`,
        `To remove them: ${commands.flatMap(([command, words]) => (words.length > 0 ? [`${command} ${words.join(" ")}`] : [])).join("; ")}`,
      );
    });
}
