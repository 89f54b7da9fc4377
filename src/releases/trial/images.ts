import { type ComposeUp, composeCommand } from "./command.ts";
import { imageNameOf, type Project } from "./project.ts";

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
  const built = names.flatMap((name) => (project.services[name]?.build ? imageNameOf(project, name) : []));
  const options = [
    ...(up.pull === "always" ? ["--policy=always"] : []),
    // What cannot be pulled is built next.
    ...(pulled.every((name) => built.includes(imageNameOf(project, name))) ? ["--ignore-pull-failures"] : []),
  ];
  return composeCommand(up, "pull", ...options, ...pulled);
}

/** These services, and the others of the command that build an image which one of them only uses. */
export function withBuilders(up: ComposeUp, project: Project, names: string[]): string[] {
  const used = names.flatMap((name) => (project.services[name]?.build ? [] : imageNameOf(project, name)));
  const deployed = up.noDeps && up.services.length > 0 ? up.services : Object.keys(project.services);
  const builders = deployed.filter(
    (name) => project.services[name]?.build && used.includes(imageNameOf(project, name)),
  );
  return [...new Set([...names, ...builders])];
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
