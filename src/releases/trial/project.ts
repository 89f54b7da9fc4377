import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as z from "zod";
import { messageOf } from "../../model/error.ts";
import { MINUTE } from "../../model/time.ts";
import { type ComposeUp, composeCommand } from "./command.ts";

const MOST_BYTES = 64 * 2 ** 20;
const UNSET_VARIABLE = /The \W+(\w+)\W+ variable is not set/;

const words = z.array(z.string()).default([]);
const named = z.record(z.string(), z.looseObject({ name: z.string() })).default({});
/** What heal reads of a service. The rest goes back to Compose as it came. */
const definitionSchema = z.looseObject({
  image: z.string().optional(),
  build: z.unknown().optional(),
  pull_policy: z.string().optional(),
  labels: z.record(z.string(), z.string()).default({}),
  environment: z.record(z.string(), z.string().nullable()).default({}),
  network_mode: z.string().optional(),
  networks: z
    .record(
      z.string(),
      z.looseObject({ ipv4_address: z.string().optional(), ipv6_address: z.string().optional() }).nullable(),
    )
    .default({}),
  ports: z.array(z.object({ target: z.number(), published: z.coerce.string().optional() })).default([]),
  volumes: z
    .array(
      z.looseObject({
        type: z.string(),
        source: z.string().optional(),
        target: z.string(),
        read_only: z.boolean().optional(),
      }),
    )
    .default([]),
  volumes_from: words,
  links: words,
  external_links: words,
  ipc: z.string().optional(),
  pid: z.string().optional(),
  devices: z.array(z.unknown()).default([]),
  depends_on: z.record(z.string(), z.object({ condition: z.string() })).default({}),
  deploy: z.looseObject({}).optional(),
  pre_start: z.array(z.unknown()).optional(),
});
const projectSchema = z.object({
  name: z.string(),
  services: z.record(z.string(), definitionSchema),
  networks: named,
  volumes: named,
  configs: z.unknown().optional(),
  secrets: z.unknown().optional(),
  models: z.unknown().optional(),
});

export type Definition = z.infer<typeof definitionSchema>;
/** The services that a command deploys and those that they depend on, with every variable filled in. */
export type Project = z.infer<typeof projectSchema> & {
  /** By service: what Compose compares with a container's label to see a change. */
  hashes: Record<string, string>;
};

/** Asks Compose, since only it knows how it merges files and variables. Gives the reason if that fails, not scrubbed. */
export async function readProject(up: ComposeUp, signal: AbortSignal): Promise<Project | string> {
  const config = async (...options: string[]): Promise<string> => {
    const [program = "", ...args] = composeCommand(up, "config", ...options);
    const limits = { signal, timeout: MINUTE, maxBuffer: MOST_BYTES };
    const { stdout, stderr } = await promisify(execFile)(program, args, limits);
    const unset = up.inferred && UNSET_VARIABLE.exec(stderr)?.[1];
    if (unset) throw new Error(`its variable ${unset} is not set here`);
    return stdout;
  };
  try {
    const [json, hashes] = await Promise.all([
      config("--format=json", ...up.services),
      config(`--hash=${up.services.join() || "*"}`).catch(() => ""),
    ]);
    return parseProject(json, hashes);
  } catch (error) {
    const said = (error as { stderr?: string }).stderr?.trim().split("\n").at(-1);
    return `Compose could not give its configuration: ${said || messageOf(error)}`;
  }
}

export function parseProject(json: string, hashes: string): Project {
  const pairs = hashes.split("\n").map((line) => line.split(" "));
  return { ...projectSchema.parse(JSON.parse(json)), hashes: Object.fromEntries(pairs) };
}

/** Compose prints a `$` as `$$`, so that it can read its own output again. */
export function literal(text: string): string {
  return text.split("$$").join("$");
}

export function imageNameOf({ name, services }: Project, service: string): string {
  return services[service]?.image ?? `${name}-${service}`;
}

/** What a service depends on, directly or not, root causes first. A job is awaited until it has completed. */
export function prerequisitesOf({ services }: Project, service: string): { name: string; isJob: boolean }[] {
  const found = new Map<string, boolean>();
  const visit = (name: string): void => {
    for (const [need, { condition }] of Object.entries(services[name]?.depends_on ?? {})) {
      // Compose has refused a cycle. An optional dependency may be outside the active profiles.
      if (!services[need]) continue;
      if (!found.has(need)) visit(need);
      found.set(need, found.get(need) || condition === "service_completed_successfully");
    }
  };
  visit(service);
  return [...found].map(([name, isJob]) => ({ name, isJob }));
}
