import { type ComposeUp, composeCommand } from "./command.ts";
import type { Project } from "./project.ts";

const REFRESHES = /^(always|daily|weekly|every_.*)$/;

/** The pull that `up` would make for these services, if any. `missing` names those whose image the engine lacks. */
export function pullCommand(
  up: ComposeUp,
  project: Project,
  names: string[],
  missing: string[],
): string[] | undefined {
  const pulled = names.filter((name) => {
    const { image, build, pull_policy } = project.services[name] ?? {};
    const policy = (up.pull === "policy" ? undefined : up.pull) ?? pull_policy ?? "missing";
    if (!image || policy === "never" || policy === "build" || (build && up.build === "always")) return false;
    return REFRESHES.test(policy) || missing.includes(name);
  });
  if (pulled.length === 0) return undefined;
  const options = [
    ...(up.pull === "always" ? ["--policy=always"] : []),
    // What cannot be pulled is built next.
    ...(pulled.every((name) => project.services[name]?.build) ? ["--ignore-pull-failures"] : []),
  ];
  return composeCommand(up, "pull", ...options, ...pulled);
}

/** The build that `up` would make after its pull. */
export function buildCommand(
  up: ComposeUp,
  project: Project,
  names: string[],
  missing: string[],
): string[] | undefined {
  const built = names.filter((name) => {
    const { build, pull_policy } = project.services[name] ?? {};
    return (
      build &&
      up.build !== "never" &&
      (up.build === "always" || pull_policy === "build" || missing.includes(name))
    );
  });
  return built.length > 0 ? composeCommand(up, "build", ...built) : undefined;
}
