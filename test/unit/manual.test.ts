import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { load, web } from "./config/policy-file.ts";

const root = join(import.meta.dirname, "../..");
const read = (path: string) => readFileSync(join(root, path), "utf8");
const pages = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(root, "docs")).flatMap((name) => (name.endsWith(".md") ? [`docs/${name}`] : [])),
];
const prose = (page: string) => read(page).replace(/```.*?```/gs, "");

const policies = pages.flatMap((page) =>
  [...read(page).matchAll(/```yaml\n(.*?)```/gs)].map(
    ([, text = ""], index) => [page, index + 1, text] as const,
  ),
);

test.each(policies)("%s: policy %i loads", (_page, _number, text) => {
  const names = [...text.matchAll(/\$\{(\w+)\}/g)].map(([, name = ""]) => name);
  const env = Object.fromEntries(
    names.map((name) => [name, name.endsWith("_WEBHOOK") ? "http://127.0.0.1/" : "value"]),
  );
  // An example without a version is a part to add to a policy.
  const { services } = load(text.startsWith("version:") ? text : `${web()}\n${text}`, env);
  expect(services.length).toBeGreaterThan(0);
});

test.each(pages)("%s: every link leads to a file and a heading", (page) => {
  const anchorsOf = (file: string) =>
    [...prose(file).matchAll(/^#+ (.*)/gm)].map(([, heading = ""]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...prose(page).matchAll(/(?:\]\(|src=")(?!https?:)([^)"]+)/g)]
    .map(([, link = ""]) => link)
    .filter((link) => {
      const [path, anchor] = link.split("#");
      const file = path ? join(dirname(page), path) : page;
      return !existsSync(join(root, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
    });
  expect(broken).toEqual([]);
});
