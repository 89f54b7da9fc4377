import * as z from "zod/mini";
import { withBraces } from "./bare-variables.ts";
import { nearest } from "./nearest.ts";
import { listNames, type Problem, quoteName, suggest } from "./problems.ts";
import { type Hint, hints } from "./schema/fields.ts";
import type { Entry, Tree } from "./tree.ts";
import { interpolate } from "./variables.ts";

export type Path = readonly PropertyKey[];
type Schema = z.core.$ZodTypes;

/** Where a value was written and what was due there. */
export interface Place {
  line: number;
  schema: Schema;
  hint?: Hint;
  /** Unset for a required key that is missing. */
  tree?: Tree;
  /** It has its problem already, and what follows from that is noise. */
  reported?: boolean;
}

/** More than are ever shown. Past it, no time goes into suggestions. */
export const MAX_PROBLEMS = 100;

/**
 * Turns a tree into plain data for zod. The schema leads, since only it knows whether `200` is text or a
 * number, and whether `x-token` is an extension or a header.
 */
export class Reading {
  readonly problems: Problem[] = [];
  readonly variables = new Map<string, string>();
  private readonly places = new Map<string, Place>();

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  placeOf(path: Path): Place | undefined {
    return this.places.get(path.join("\0"));
  }

  read({ line, value: tree }: Entry, due: z.core.$ZodType, path: Path): unknown {
    if (this.problems.length >= MAX_PROBLEMS) return undefined;
    const place: Place = { line, tree, ...resolve(due, tree) };
    this.places.set(path.join("\0"), place);
    const { def } = place.schema._zod;
    const isNull = tree.kind === "text" && tree.isNull;
    if (def.type === "array" && (tree.kind === "list" || isNull)) {
      const items = tree.kind === "list" ? tree.items : [];
      return items.map((value, index) =>
        this.read({ line: value.line, value }, def.element, [...path, index]),
      );
    }
    if (tree.kind === "map" || isNull) {
      const entries = tree.kind === "map" ? tree.entries : new Map<string, Entry>();
      if (def.type === "object") return this.readFields(entries, def.shape, path, line);
      if (def.type === "record") return this.readRecord(entries, def, path);
      if (def.type === "union" && "discriminator" in def) {
        return this.readVariant(entries, def as z.core.$ZodDiscriminatedUnionDef, path, line);
      }
    }
    if (tree.kind !== "text") return null;
    // In a list, `~` and `null` are arguments like any other.
    if (isNull && (tree.text === "" || typeof path.at(-1) !== "number")) return null;
    place.line = tree.line;
    return coerce(this.fill(withBraces(tree.text, path, this.env), place), place.schema);
  }

  private fill(typed: string, place: Place): string {
    const { text, used, faults } = interpolate(typed, this.env);
    for (const [name, value] of used) this.variables.set(name, value);
    for (const fault of faults.slice(0, MAX_PROBLEMS)) this.problems.push({ line: place.line, ...fault });
    place.reported = faults.length > 0;
    return text;
  }

  private readFields(entries: Map<string, Entry>, shape: z.core.$ZodShape, path: Path, line: number): object {
    const known = Object.keys(shape);
    const fields: Record<string, unknown> = {};
    const misspelt = new Set<string | undefined>();
    for (const [key, entry] of entries) {
      const due = Object.hasOwn(shape, key) ? shape[key] : undefined;
      if (due) fields[key] = this.read(entry, due, [...path, key]);
      else if (!key.startsWith("x-") && this.problems.length < MAX_PROBLEMS) {
        misspelt.add(nearest(key, known));
        const cure = suggest(key, known, `Check its indentation. The keys here are ${listNames(known)}.`);
        this.problems.push({ line: entry.line, cause: `unknown key ${quoteName(key)}.`, cure });
      }
    }
    for (const [key, due] of Object.entries(shape)) {
      if (entries.has(key) || due._zod.optin !== undefined) continue;
      this.places.set([...path, key].join("\0"), { line, ...resolve(due), reported: misspelt.has(key) });
    }
    return fields;
  }

  private readRecord(entries: Map<string, Entry>, def: z.core.$ZodRecordDef, path: Path): object {
    const record: Record<string, unknown> = {};
    for (const [key, entry] of entries) {
      const { line } = entry;
      if (key === "__proto__") {
        this.problems.push({
          line,
          cause: "the name `__proto__` is reserved.",
          cure: "Choose another name.",
        });
      } else if (z.safeParse(def.keyType, key).success) {
        record[key] = this.read(entry, def.valueType, [...path, key]);
      } else {
        const { expected = "a name", cure = "Choose another name." } = hints.get(def.keyType) ?? {};
        this.problems.push({ line, cause: `the key ${quoteName(key)} must be ${expected}.`, cure });
      }
    }
    return record;
  }

  /** Reads the key that names the variant first, since it decides which other keys are known. */
  private readVariant(
    entries: Map<string, Entry>,
    { discriminator, options }: z.core.$ZodDiscriminatedUnionDef,
    path: Path,
    line: number,
  ): object {
    const namesOf = (option: z.core.$ZodType): string[] =>
      [...(option._zod.propValues?.[discriminator] ?? [])].map(String);
    const tagOnly = new Map([...entries].filter(([key]) => key === discriminator));
    const tag = this.readFields(tagOnly, { [discriminator]: z.enum(options.flatMap(namesOf)) }, path, line);
    const variant = options.find((option) => namesOf(option).includes(Object.values(tag)[0]));
    return variant
      ? this.readFields(entries, (variant as z.core.$ZodObject)._zod.def.shape, path, line)
      : tag;
  }
}

/** Looks through wrappers, and into the branch of a union that has the tree's shape. */
function resolve(due: z.core.$ZodType, tree?: Tree): Pick<Place, "schema" | "hint"> {
  const schema = due as Schema;
  const { def } = schema._zod;
  let inner: z.core.$ZodType | undefined;
  if ("innerType" in def) inner = def.innerType;
  else if (def.type === "pipe") inner = def.in;
  else if (def.type === "union" && !("discriminator" in def)) {
    inner = def.options.find((option) => kindOf(resolve(option).schema) === tree?.kind);
  }
  const resolved = inner ? resolve(inner, tree) : { schema, hint: undefined };
  return { schema: resolved.schema, hint: resolved.hint ?? hints.get(schema) };
}

function kindOf(schema: Schema): Tree["kind"] {
  const { type } = schema._zod.def;
  if (type === "array") return "list";
  return type === "object" || type === "record" ? "map" : "text";
}

/** Text that is not the number or boolean due stays text, for zod to refuse. */
function coerce(text: string, schema: Schema): unknown {
  const { def } = schema._zod;
  const wantsNumber = def.type === "number" || (def.type === "literal" && typeof def.values[0] === "number");
  if (wantsNumber && /^[+-]?\d+(\.\d+)?$/.test(text.trim())) return Number(text);
  if (def.type === "boolean" && /^(true|yes|on)$/i.test(text)) return true;
  if (def.type === "boolean" && /^(false|no|off)$/i.test(text)) return false;
  return schema._zod.values?.has(text.toLowerCase()) ? text.toLowerCase() : text;
}
