import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { reportHtml } from "../../../src/cli/deploy/report.ts";
import { stepSummary } from "../../../src/cli/deploy/step-summary.ts";
import type { LoopReport, ServiceState } from "../../../src/model/report.ts";

const HOSTILE = `"'><img src=x onerror=alert(1)></pre></details> | \`a\` \`\`\`\n\`\`\`\n# [x](http://evil.test) @evil \u001b[31m\u202e`;

/** A report in which every piece of foreign text is `text`. */
function reportOf(state: ServiceState, text = "web"): LoopReport {
  const actions = [{ action: text, outcome: "done" as const, detail: text }];
  const [before, screenshot, diff] = ["before", "after", "diff"].map((name) => Buffer.from(name));
  const pages = [
    { url: text, verdict: "fail" as const, detail: `${text}.`, errors: [text], before, screenshot, diff },
  ];
  const iterations = [
    { atMs: 0, actions: [], verdict: "fail" as const, reason: text, pages, log: text },
    { atMs: 1000, actions, verdict: "pass" as const, reason: text, pages: [] },
  ];
  const conditions = [{ name: text, holds: false, reason: text }];
  const service = { name: text, state, reason: text, actions };
  const services = [{ ...service, iterations, conditions }, service];
  return { loop: "post-deploy", dryRun: false, stop: "goal-met", reason: text, services };
}

const htmlOf = (report: LoopReport, exitCode = 4, host = "shop-1"): string =>
  reportHtml(report, { host, atMs: 0, exitCode });

test.for([
  ["healthy", 0, "Passed"],
  ["healed", 0, "Healed"],
  ["held", 0, "Nothing was verified"],
  ["emergency", 4, "Rolled back, so CI is red"],
  ["failing", 1, "Failing"],
  ["healthy", 1, "Failing"],
  ["unknown", 3, "Could not verify"],
] as const)("%s with exit code %i is headed: %s", ([state, exitCode, title]) => {
  expect(htmlOf(reportOf(state), exitCode)).toContain(`<h1>${title}</h1>`);
  expect(stepSummary(reportOf(state), exitCode).split("\n")[0]).toContain(`heal: ${title}`);
});

test("the page shows each round, its pictures and the conditions", () => {
  const page = htmlOf(reportOf("emergency"));
  expect(page).toMatch(/As deployed.*Known-good.*This take.*Difference.*Container log.*After web.*Not met/s);
  const sources = [...page.matchAll(/(?:src|href)="([^"]*)"/g)].map(([, source]) => source);
  expect(sources).toEqual(["before", "after", "diff"].map((name) => `data:image/png;base64,${btoa(name)}`));
});

test("the page allows its own style and nothing from outside", () => {
  const page = htmlOf(reportOf("emergency"));
  const hash = createHash("sha256")
    .update(/<style>(.*)<\/style>/s.exec(page)?.[1] ?? "")
    .digest("base64");
  expect(page).toContain(`default-src 'none'; img-src data:; style-src 'sha256-${hash}'`);
  expect(page).not.toMatch(/<script|style="/);
});

test("foreign text adds no element or attribute to the page", () => {
  const skeleton = (page: string): string[] => page.replace(/alt="[^"]*"/g, "").match(/<[^>]*>/g) ?? [];
  const page = htmlOf(reportOf("emergency", HOSTILE), 4, HOSTILE);
  expect(skeleton(page)).toEqual(skeleton(htmlOf(reportOf("emergency"))));
  expect(page).toContain("&#60;img src=x onerror=alert(1)&#62;");
  for (const steering of ["\u001b", "\u202e"]) expect(page).not.toContain(steering);
});

test("foreign text stays inside code in the step summary", () => {
  const outsideCode = (markdown: string): string =>
    markdown
      .replace(/^(`{3,})text\n.*?\n\1`*$/gms, "BLOCK")
      .replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "SPAN");
  const summary = stepSummary(reportOf("emergency", HOSTILE), 4);
  expect(outsideCode(summary)).toBe(outsideCode(stepSummary(reportOf("emergency"), 4)));
  expect(summary).toContain("@evil");
});

test("a huge log leaves the step summary small", () => {
  expect(stepSummary(reportOf("failing", "x".repeat(2_000_000)), 1).length).toBeLessThan(20_000);
});
