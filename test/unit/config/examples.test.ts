import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { policyJsonSchema } from "../../../src/config/schema/json-schema.ts";
import { load } from "./policy-file.ts";

const root = join(import.meta.dirname, "../../..");
const read = (path: string) => readFileSync(join(root, path), "utf8");
const env = { HEAL_WEBHOOK: "https://hooks.example/abc", HEALTH_TOKEN: "t0ken" };
const reference = read("docs/policy.md");

const examples = readdirSync(join(root, "policies")).filter((name) => name.endsWith(".yml"));
const blocks = [...reference.matchAll(/```yaml\n(.*?)```/gs)].map(([, text = ""]) => text);

test.each([
  ...examples.map((name) => [`policies/${name}`, read(`policies/${name}`)]),
  ...blocks.map((text, index) => [`block ${index + 1} of docs/policy.md`, text]),
])("%s loads and watches something", (_name, text) => {
  const { labelled, services, projects } = load(text, env);
  expect(labelled || services.length + projects.length > 0).toBe(true);
});

test("the JSON Schema is current (to renew it: npx vitest run test/unit/config/examples --update)", async () => {
  const json = `${JSON.stringify(policyJsonSchema(), null, 2)}\n`;
  await expect(json).toMatchFileSnapshot(join(root, "policies/heal.schema.json"));
});

test("every key has a description, and is in the reference", () => {
  const fields: Array<[string, { description?: string }]> = [];
  JSON.stringify(policyJsonSchema(), (key, value) => {
    if (key === "properties") fields.push(...Object.entries<{ description?: string }>(value));
    return value;
  });
  expect(fields.length).toBeGreaterThan(40);
  const undocumented = fields.filter(
    ([key, { description }]) => !description || !new RegExp(`[\`.]${key}[\`.]`).test(reference),
  );
  expect(undocumented.map(([key]) => key)).toEqual([]);
});
