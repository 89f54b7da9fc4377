import { checkChecks } from "./check-consistency.ts";
import { listNames, type Problem, quoteName, suggest } from "./problems.ts";
import { MAX_PROBLEMS, type Path, type Reading } from "./reading.ts";
import type { PolicyInput } from "./schema/policy.ts";
import { BUILT_IN_ACTIONS, SELECTOR_KEYS, type ServiceInput } from "./schema/service.ts";
import { checkWatches } from "./signal-consistency.ts";

export interface Finding {
  path: Path;
  cause: string;
  cure: string;
}

/** Names the value at a path, unless it came from a variable. */
type Quote = (path: Path) => string;
type Services = Map<string, ServiceInput>;
/** A project brings services named PROJECT/SERVICE. */
type Known = { services: Services; projects: Map<string, unknown> };

/** What is wrong between values that are each well formed. */
export function findInconsistencies(input: PolicyInput, labelled: boolean, reading: Reading): Problem[] {
  const quote: Quote = (path) => {
    const tree = reading.placeOf(path)?.tree;
    return quoteName(tree?.kind === "text" ? tree.text : "");
  };
  const problems: Problem[] = [];
  for (const { path, cause, cure } of findings(input, labelled, quote)) {
    if (problems.push({ line: reading.placeOf(path)?.line ?? 1, cause, cure }) >= MAX_PROBLEMS) break;
  }
  return problems;
}

function* findings(input: PolicyInput, labelled: boolean, quote: Quote): Generator<Finding> {
  const services: Services = new Map(Object.entries(input.services ?? {}));
  const projects = new Map(Object.entries(input.projects ?? {}));
  const known = { services, projects };
  yield* checkSelectors(services);
  for (const [name, project] of projects) yield* checkAllow(["projects", name, "allow"], project, quote);
  for (const [name, service] of services) {
    yield* checkRemedies(["services", name, "remedies"], service);
    yield* checkAllow(["services", name, "allow"], service, quote);
    yield* checkChecks(["services", name], service);
    yield* checkWatches(["services", name], service, quote);
    yield* checkNames(["services", name, "depends_on"], service.depends_on, known, quote);
    yield* checkNames(["services", name, "together"], service.together, known, quote);
    if (service.behind !== undefined)
      yield* checkName(["services", name, "behind"], service.behind, known, quote);
  }
  yield* checkCycles(services);
  // Labelled containers bring names that the file cannot know.
  if (labelled) return;
  for (const key of ["maintenance", "notify"] as const) {
    for (const [index, entry] of (input[key] ?? []).entries()) {
      yield* checkNames([key, index, "services"], entry.services, known, quote);
    }
  }
}

function* checkSelectors(services: Services): Generator<Finding> {
  const owners = new Map<string, string>();
  for (const [name, service] of services) {
    const path = ["services", name];
    const keys = SELECTOR_KEYS.filter((key) => service[key]);
    const [key, second] = keys;
    if (!key || second) {
      yield {
        path: second ? [...path, second] : path,
        cause: `service ${quoteName(name)} has ${key ? `several selectors: ${listNames(keys)}` : "no selector"}.`,
        cure: "Give it exactly one of `compose: PROJECT/SERVICE`, `container: NAME` and `label: KEY=VALUE`.",
      };
      continue;
    }
    const selector = JSON.stringify(service[key]);
    const owner = owners.get(selector);
    if (owner === undefined) owners.set(selector, name);
    else {
      yield {
        path: [...path, key],
        cause: `services ${quoteName(owner)} and ${quoteName(name)} have the same selector.`,
        cure: "Join them into one service, so that its containers have one budget.",
      };
    }
    if (key === "container" && (service.replicas ?? 1) > 1) {
      yield {
        path: [...path, "replicas"],
        cause: "`container` selects one container, so `replicas` can never be met.",
        cure: "Select with `compose` or `label`, or remove `replicas`.",
      };
    }
  }
}

function* checkRemedies(parent: Path, service: ServiceInput): Generator<Finding> {
  for (const [name, { exec, run }] of Object.entries(service.remedies ?? {})) {
    const path = [...parent, name];
    if (BUILT_IN_ACTIONS.includes(name)) {
      yield {
        path,
        cause: `${quoteName(name)} is a built-in action, and no remedy may take its name.`,
        cure: `Rename the remedy, for instance to \`custom-${name}\`.`,
      };
    }
    if (Boolean(exec) === Boolean(run)) {
      yield {
        path,
        cause: `remedy ${quoteName(name)} has ${exec ? "both `exec` and `run`" : "no command"}.`,
        cure: "Give it exactly one of `exec` (in the container) and `run` (on the host).",
      };
    }
  }
}

function* checkAllow(parent: Path, service: ServiceInput, quote: Quote): Generator<Finding> {
  const known = new Set([...BUILT_IN_ACTIONS, ...Object.keys(service.remedies ?? {})]);
  const seen = new Set<string>();
  for (const [index, entry] of (service.allow ?? []).entries()) {
    const action = typeof entry === "string" ? entry : entry.action;
    const path = typeof entry === "string" ? [...parent, index] : [...parent, index, "action"];
    if (!known.has(action)) {
      const otherwise = `Define it under this service's \`remedies\`, or use one of ${listNames([...known])}.`;
      yield {
        path,
        cause: `undefined remedy ${quote(path)} in \`allow\`.`,
        cure: suggest(action, [...known], otherwise),
      };
    } else if (seen.has(action)) {
      yield {
        path,
        cause: `duplicate entry ${quote(path)} in \`allow\`.`,
        cure: "List it once; `attempts` sets how often it is tried.",
      };
    }
    seen.add(action);
  }
}

function* checkNames(
  parent: Path,
  names: string[] | undefined,
  known: Known,
  quote: Quote,
): Generator<Finding> {
  for (const [index, name] of (names ?? []).entries())
    yield* checkName([...parent, index], name, known, quote);
}

function* checkName(
  path: Path,
  name: string,
  { services, projects }: Known,
  quote: Quote,
): Generator<Finding> {
  if (services.has(name) || projects.has(/^([^/]+)\/[^/]+$/.exec(name)?.[1] ?? "")) return;
  const cure = suggest(name, [...services.keys()], "Add it under `services`, or remove it here.");
  yield { path, cause: `unknown service ${quote(path)}.`, cure };
}

/** Depth first with a stack of its own, since a long chain would overflow the call stack. */
function* checkCycles(services: Services): Generator<Finding> {
  const states = new Map<string, "open" | "done">();
  for (const root of services.keys()) {
    const trail = states.has(root) ? [] : [{ name: root, next: 0 }];
    for (let step = trail.at(-1); step; step = trail.at(-1)) {
      const index = step.next++;
      const dependency = services.get(step.name)?.depends_on?.[index];
      states.set(step.name, dependency === undefined ? "done" : "open");
      if (dependency === undefined) trail.pop();
      else if (!states.has(dependency)) trail.push({ name: dependency, next: 0 });
      else if (states.get(dependency) === "open") {
        const names = trail.map(({ name }) => name);
        const cycle = [...names.slice(names.indexOf(dependency)), dependency];
        if (cycle.length > 20) cycle.splice(10, cycle.length - 20, "...");
        yield {
          path: ["services", step.name, "depends_on", index],
          cause: `dependency cycle: ${cycle.join(" -> ")}.`,
          cure: "Remove one of these from `depends_on`, so that one service can be repaired first.",
        };
        return;
      }
    }
  }
}
