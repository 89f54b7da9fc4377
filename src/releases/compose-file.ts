import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { COMPOSE_FILES, COMPOSE_SERVICE } from "../model/labels.ts";
import type { Hook } from "../model/release.ts";

/** What a container's Compose files say today of the things that an inspection does not show. */
export interface Declared {
  /** Unset where the files alone do not say what Compose ran, as with a variable. */
  postStart?: Hook[];
  /** Compose copies configs or secrets into it. */
  copiesFiles: boolean;
  changedAtMs: number;
}

const MOST_BYTES = 2 ** 20;
const MOST_FILES = 50;
const WORD = /(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/gs;
const QUOTED = /\\(.)|"((?:[^"\\]|\\.)*)"|'([^']*)'/gs;

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const literal = scalar
  .refine((text) => !text.replaceAll("$$", "").includes("$"))
  .transform((text) => text.split("$$").join("$"));
const hookSchema = z.strictObject({
  command: z.union([
    z.array(literal).min(1),
    literal.refine((line) => !/[;&|<>]/.test(line.replace(QUOTED, ""))).transform(splitWords),
  ]),
  environment: z
    .union([
      z.array(literal.refine((entry) => entry.includes("="))),
      z.record(z.string(), literal).transform((all) => Object.entries(all).map((pair) => pair.join("="))),
    ])
    .default([]),
  user: literal.optional(),
  working_dir: literal.optional(),
  privileged: z.boolean().optional(),
});
const paths = z.union([z.string().transform((path) => [path]), z.array(z.string())]);
const sources = z.array(
  z.union([z.string(), z.object({ source: z.string() }).transform((use) => use.source)]),
);
const definitions = z.record(z.string(), z.record(z.string(), z.unknown()).nullable()).nullish();
const fileSchema = z.object({
  include: z.array(z.union([paths, z.object({ path: paths }).transform(({ path }) => path)])).nullish(),
  services: z.record(z.string(), z.unknown()).nullish(),
  configs: definitions,
  secrets: definitions,
});
const serviceSchema = z.object({
  extends: z
    .union([
      z.string().transform((service) => ({ service, file: undefined })),
      z.object({ service: z.string(), file: z.string().optional() }),
    ])
    .optional(),
  profiles: z.array(z.unknown()).nullish(),
  post_start: z.array(z.unknown()).nullish(),
  configs: sources.nullish(),
  secrets: sources.nullish(),
});

type ComposeFile = z.infer<typeof fileSchema> & { changedAtMs: number; overridesHooks: boolean };
type Part = z.infer<typeof serviceSchema>;

/** Nothing, where heal cannot read the files or does not find the service in them. */
export function declaredFor(labels: Record<string, string>): Declared | undefined {
  const found = findService(labels);
  return found?.parts[0] && summarize(found.parts, found.files);
}

/** A plain `compose down` leaves orphans, and services that need a profile. False where heal cannot read the files. */
export function outlivesDown(labels: Record<string, string>): boolean {
  const parts = findService(labels)?.parts;
  return !!parts && (parts.length === 0 || parts.some(({ profiles }) => profiles?.length));
}

function findService(labels: Record<string, string>): { parts: Part[]; files: ComposeFile[] } | undefined {
  const files: ComposeFile[] = [];
  const partsIn = (path: string, name: string): Part[] => {
    const file = readComposeFile(path);
    if (files.push(file) > MOST_FILES) throw new Error("the Compose files refer to each other without end");
    const beside = (other: string): string => resolve(dirname(path), other);
    if (!file.services?.[name])
      return (file.include ?? []).flat().flatMap((each) => partsIn(beside(each), name));
    const part = serviceSchema.parse(file.services[name]);
    const base = part.extends;
    return [...(base ? partsIn(base.file ? beside(base.file) : path, base.service) : []), part];
  };
  try {
    const parts = (labels[COMPOSE_FILES] ?? "")
      .split(",")
      .flatMap((path) => partsIn(path, labels[COMPOSE_SERVICE] ?? ""));
    return { parts, files };
  } catch {
    return undefined;
  }
}

function readComposeFile(path: string): ComposeFile {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MOST_BYTES) throw new Error(`${path} is no Compose file`);
  const text = readFileSync(path, "utf8");
  return {
    ...fileSchema.parse(parse(text, { merge: true, logLevel: "error", maxAliasCount: 10_000 })),
    changedAtMs: stats.mtimeMs,
    overridesHooks: /post_start:\s*!/.test(text),
  };
}

function summarize(parts: Part[], files: ComposeFile[]): Declared {
  const hooks = z.array(hookSchema).safeParse(parts.flatMap((part) => part.post_start ?? [])).data;
  const isCopied = (kind: "configs" | "secrets", name: string): boolean =>
    !files.some((file) => file[kind]?.[name]?.file !== undefined);
  return {
    postStart: files.some(({ overridesHooks }) => overridesHooks)
      ? undefined
      : hooks?.map(({ command, environment, working_dir, ...identity }) => ({
          ...identity,
          argv: command,
          env: environment,
          workingDir: working_dir,
        })),
    copiesFiles: (["configs", "secrets"] as const).some((kind) =>
      parts.some((part) => part[kind]?.some((name) => isCopied(kind, name))),
    ),
    changedAtMs: Math.max(...files.map(({ changedAtMs }) => changedAtMs)),
  };
}

/** Compose splits a command line at blanks outside quotes, and runs no shell. */
function splitWords(line: string): string[] {
  return (line.match(WORD) ?? []).map((word) =>
    word.replace(
      QUOTED,
      (_, escaped, double, single) => escaped ?? double?.replace(/\\(.)/gs, "$1") ?? single,
    ),
  );
}
