import * as z from "zod/mini";
import { policy } from "./policy.ts";

type JsonSchema = z.core.JSONSchema.BaseSchema;

const VARIABLE: JsonSchema = { type: "string", pattern: "\\$\\{" };

/** The contents of policies/heal.schema.json. */
export function policyJsonSchema(): JsonSchema {
  const { $schema, ...strict } = z.toJSONSchema(policy, { io: "input", target: "draft-7" });
  return { $schema, title: "heal policy", ...asTyped(strict), type: "object" };
}

/** An editor sees the file as typed: with variables, `x-` keys, empty blocks and unquoted numbers. */
function asTyped(schema: JsonSchema): JsonSchema {
  const { description, ...rule } = schema;
  const branches = schema.anyOf ?? schema.oneOf;
  if (branches) return { description, anyOf: branches.map(asTyped) };
  if (schema.type === "object" || schema.type === "array") return { description, ...collection(rule) };
  if (schema.type !== "string" || schema.enum || schema.const)
    return { description, anyOf: [rule, VARIABLE] };
  const scalar = { ...rule, type: ["string", "number", "boolean"] } as unknown as JsonSchema;
  return schema.pattern ? { description, anyOf: [scalar, VARIABLE] } : { description, ...scalar };
}

function collection(schema: JsonSchema): JsonSchema {
  const result: Record<string, unknown> = { ...schema };
  if (!schema.required && !schema.minItems) result.type = [schema.type, "null"];
  for (const key of ["items", "additionalProperties"] as const) {
    if (typeof schema[key] === "object") result[key] = asTyped(schema[key] as JsonSchema);
  }
  if (schema.properties) {
    const fields = Object.entries(schema.properties);
    result.properties = Object.fromEntries(fields.map(([key, field]) => [key, asTyped(field as JsonSchema)]));
    result.patternProperties = { "^x-": {} };
  }
  return result;
}
