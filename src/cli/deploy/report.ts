import { createHash } from "node:crypto";
import type { PageResult } from "../../model/page.ts";
import type { ActionReport, Condition, Iteration, LoopReport, ServiceReport } from "../../model/report.ts";
import { formatInstant } from "../../model/time.ts";
import type { TrialReport } from "../../model/trial.ts";
import { STYLE } from "./report-style.ts";
import {
  type DeployDetails,
  type FailedCommand,
  headlineOf,
  imagesNamed,
  iterationTitle,
  plainText,
  repairCount,
  STATES,
  type Tone,
  TRIALS,
  VERDICTS,
} from "./report-words.ts";

interface ReportFacts extends DeployDetails {
  host: string;
  atMs: number;
  exitCode: number;
}

/** Markup made by `html`. Any other string is escaped on its way in. */
interface Markup {
  markup: string;
}
type Content = Markup | Markup[] | string | false | undefined;

/** One page that needs no other file, no network and no script. */
export function reportHtml(report: LoopReport, details: ReportFacts): string {
  const { host, atMs, exitCode, failedCommand } = details;
  const { tone, title, meaning } = headlineOf(report, exitCode, details);
  const facts = {
    Host: host,
    Finished: formatInstant(atMs),
    Repairs: repairCount(report.services),
    "Exit code": `${exitCode}`,
  };
  return page(
    host,
    title,
    html`<p class="brand"><b>heal</b> deploy report${report.dryRun && " (dry run, nothing changed)"}</p>
<header class="${tone}">
<h1>${title}</h1>
<p>${meaning}</p>
${report.reason && html`<p class="soft">${report.reason}</p>`}
<dl>${Object.entries(facts).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
</header>
<main>${commandSection(failedCommand)}${report.services.map((each) => serviceSection(each, imagesNamed(details, each.name)))}</main>`,
  );
}

export function noVerdictHtml(host: string, why: string, failedCommand?: FailedCommand): string {
  return page(
    host,
    "No verdict",
    html`<p class="brand"><b>heal</b> deploy report</p>
<header class="unsure"><h1>No verdict</h1><p class="lines">${why}</p></header>
<main>${commandSection(failedCommand)}</main>`,
  );
}

function page(host: string, title: string, body: Markup): string {
  const styleHash = createHash("sha256").update(STYLE).digest("base64");
  const policy = `default-src 'none'; img-src data:; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${{ markup: policy }}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · heal on ${host}</title>
<style>${{ markup: STYLE }}</style>
</head>
<body>
${body}
</body>
</html>
`.markup;
}

function commandSection(failed: FailedCommand | undefined): Content {
  return (
    failed &&
    html`<section>
<div class="row"><h2>${failed.command}</h2>${badge(["Failed", "bad"])}</div>
<p class="soft">It ${failed.failure}. ${failed.output ? "The end of its output:" : "It printed nothing."}</p>
${failed.output && html`<pre>${failed.output}</pre>`}
</section>
`
  );
}

function serviceSection(
  { name, state, reason, actions, iterations = [], conditions = [], trial }: ServiceReport,
  images: [string, string][],
): Markup {
  const rounds = iterations.map((iteration, index) => round(iteration, index, iterations[index - 1]));
  return html`<section>
<div class="row"><h2>${name}</h2>${badge(STATES[state])}</div>
<p class="soft">${reason}</p>
${images.map(([caption, image]) => fact(caption, "plain", image))}
${trial && trialSection(trial)}
${rounds.length > 0 ? html`<ol class="rounds">${rounds}</ol>` : actions.map(repair)}
${conditions.length > 0 && html`<h3>Conditions for running the known-good release</h3>${conditions.map(condition)}`}
</section>
`;
}

function trialSection({ outcome, reason, image, pages = [], log }: TrialReport): Markup {
  const [, tone] = TRIALS[outcome];
  return html`<ol class="rounds"><li class="${tone}">
<div class="row"><h3>Trial${image && ` of ${image}`}</h3>${badge(TRIALS[outcome])}</div>
${!pages.some(({ detail }) => detail === reason) && fact("Result", tone, reason)}
${pages.map((page) => pageResult(page, undefined, ["Live", "Trial"]))}
${log && html`<details open><summary>The trial's log, condensed</summary><pre>${log}</pre></details>`}
</li></ol>
`;
}

function round(iteration: Iteration, index: number, previous: Iteration | undefined): Markup {
  const { atMs, actions, verdict, reason, pages, log } = iteration;
  const [, tone] = VERDICTS[verdict];
  return html`<li class="${tone}">
<div class="row"><h3>${iterationTitle(iteration, index)}</h3>${badge(VERDICTS[verdict])}<time>${formatInstant(atMs).slice(11)}</time></div>
${actions.map(repair)}
${!pages.some(({ detail }) => detail === reason) && fact("Checks", tone, reason)}
${pages.map((page, at) => pageResult(page, previous?.pages[at]))}
${log && html`<details${!previous?.log && html` open`}><summary>Container log, condensed</summary><pre>${log}</pre></details>`}
</li>
`;
}

function pageResult(
  { url, verdict, detail, errors, before, screenshot, diff }: PageResult,
  previous?: PageResult,
  [was, is] = ["Known-good", "This take"],
): Markup {
  const taken = Object.entries({ [was]: before, [is]: screenshot, Difference: diff });
  const figures = taken.flatMap(([caption, png]) =>
    png
      ? html`<figure><figcaption>${caption}</figcaption><img alt="${caption}: ${url}" src="data:image/png;base64,${png.toString("base64")}"></figure>`
      : [],
  );
  const pictures = html`<div class="pictures">${figures}</div>`;
  const isRepeat = screenshot && previous?.screenshot?.equals(screenshot);
  return html`${fact("Page", VERDICTS[verdict][1], detail.replace(/^page /, ""))}
${isRepeat ? html`<details><summary>Pictures, unchanged since the last check</summary>${pictures}</details>` : figures.length > 0 && pictures}
${errors.length > 0 && html`<details><summary>Errors that the page threw</summary><pre>${errors.join("\n")}</pre></details>`}`;
}

function repair({ action, outcome, detail }: ActionReport): Markup {
  return fact(
    "Repair",
    outcome === "failed" || outcome === "denied" ? "bad" : "plain",
    `${action} ${outcome}: ${detail}`,
  );
}

function condition({ name, holds, reason }: Condition): Markup {
  return fact(holds ? "Met" : "Not met", holds ? "good" : "bad", `${name}: ${reason}`);
}

function fact(label: string, tone: Tone | "plain", text: string): Markup {
  return html`<p class="fact ${tone}"><b>${label}</b><span>${text}</span></p>`;
}

function badge([word, tone]: [string, Tone]): Markup {
  return html`<span class="badge ${tone}">${word}</span>`;
}

function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return { markup: parts.map((part, index) => part + markupOf(contents[index])).join("") };
}

function markupOf(content: Content): string {
  if (!content) return "";
  if (Array.isArray(content)) return content.map(markupOf).join("");
  if (typeof content !== "string") return content.markup;
  return plainText(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
