import { basename, dirname } from "node:path";
import { parseArgs } from "node:util";
import { COMPOSE_ENV_FILES, COMPOSE_FILES, COMPOSE_FOLDER, COMPOSE_PROJECT } from "../../model/labels.ts";

/** What a `docker compose up` would do. */
export interface ComposeUp {
  /** The words that start Compose. */
  program: string[];
  /** The options that choose the project. */
  project: string[];
  /** Those that give another file the same variables. */
  variables: string[];
  /** None: all of them. */
  services: string[];
  build?: "always" | "never";
  pull?: string;
  noDeps?: boolean;
  forced?: boolean;
  /** heal has made it up from a container's labels, and so may lack variables that the real one has. */
  inferred?: boolean;
}

const text = { type: "string", multiple: true } as const;
const PROJECT_OPTIONS = {
  file: { ...text, short: "f" },
  "project-name": { ...text, short: "p" },
  "project-directory": text,
  "env-file": text,
  profile: text,
};
/** Every option that takes a value has to be here, or its value would pass for a service. */
const OPTIONS = {
  ...PROJECT_OPTIONS,
  ...{ ansi: text, progress: text, parallel: text, pull: text, scale: text, attach: text },
  ...{ "no-attach": text, "exit-code-from": text, "wait-timeout": text, timeout: { ...text, short: "t" } },
};
const STARTS_NOTHING_NEW = ["no-recreate", "no-start", "dry-run"];
const ENGINE_OPTION = /^(-H|-c|--host|--context|--config)|^DOCKER_(HOST|CONTEXT|CONFIG)=/;
const NOT_COMPOSE =
  "the deploy command is not `docker compose up`, so heal cannot tell what it will run. A script can call `heal trial` itself";

/** The command as Compose would read it, or why no trial can be made for it. */
export function parseComposeUp(argv: string[]): ComposeUp | string {
  const names = argv.map((word) => basename(word));
  const first = names.findIndex((name) => name === "docker" || name === "docker-compose");
  const last = names[first] === "docker" ? argv.indexOf("compose", first) : first;
  const isWrapped = argv.slice(0, first).every((word) => /^(.*\/)?(env|sudo)$|^-[En]$|^\w+=/.test(word));
  const isPlugin = last <= first + 1 || argv[first + 1]?.startsWith("-");
  if (first < 0 || last < 0 || !isWrapped || !isPlugin) return NOT_COMPOSE;
  const program = argv.slice(0, last + 1);
  if (program.some((word) => ENGINE_OPTION.test(word)))
    return "the deploy command chooses its own engine, which may not be the one that heal watches";

  const parsed = parseArgs({
    args: argv.slice(last + 1),
    options: OPTIONS,
    strict: false,
    allowPositionals: true,
  });
  const [verb, ...services] = parsed.positionals;
  if (verb !== "up") return NOT_COMPOSE;
  const all = (name: string): string[] => [parsed.values[name] ?? []].flat().map(String);
  const isOn = (name: string): boolean => all(name).some((value) => value !== "false");
  const given = (name: string): string[] => all(name).map((value) => `--${name}=${value.replace(/^=/, "")}`);
  const idle = STARTS_NOTHING_NEW.find(isOn);
  if (idle) return `with --${idle}, the deploy command starts no new release in its place`;
  if (all("file").some((file) => /^(-|\/dev\/.*|\/proc\/.*)$/.test(file)))
    return "the Compose file comes through a pipe, which can be read only once";

  const folder = all("project-directory").at(-1) ?? dirname(all("file")[0]?.replace(/^=/, "") ?? ".");
  return {
    program,
    project: [
      ...Object.keys(PROJECT_OPTIONS).flatMap(given),
      ...(isOn("compatibility") ? ["--compatibility"] : []),
    ],
    variables: [`--project-directory=${folder}`, ...given("env-file")],
    services,
    build: isOn("build") ? "always" : isOn("no-build") ? "never" : undefined,
    pull: all("pull").at(-1),
    noDeps: isOn("no-deps"),
    forced: isOn("force-recreate"),
  };
}

/** The command that would deploy one service again, from what Compose has noted on its container. */
export function composeUpOf(
  labels: Record<string, string>,
  service: string,
  program: string[],
): ComposeUp | string {
  const each = (option: string, label: string): string[] =>
    (labels[label] ?? "").split(",").flatMap((value) => (value ? [`--${option}=${value}`] : []));
  if (!labels[COMPOSE_FILES]) return "its container does not name its Compose files";
  const up = parseComposeUp([
    ...[...program, ...each("project-name", COMPOSE_PROJECT), ...each("file", COMPOSE_FILES)],
    ...[...each("project-directory", COMPOSE_FOLDER), ...each("env-file", COMPOSE_ENV_FILES), "up", service],
  ]);
  return typeof up === "string" ? up : { ...up, inferred: true };
}

export function composeCommand({ program, project }: ComposeUp, ...words: string[]): string[] {
  return [...program, ...project, ...words];
}
