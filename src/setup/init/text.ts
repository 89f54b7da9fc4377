import { stringify } from "yaml";
import { describeSelector } from "../../incident/selection.ts";
import { listed, oneLine } from "../../model/text.ts";
import type { Draft } from "./draft.ts";

const OPENING = `# Written by \`heal init\` for the containers that were running. Try it with: heal --dry-run
version: 1

# defaults:
#   attempts: 2     # tries of one remedy in one incident
#   per_hour: 4     # repairs of one service in a sliding hour

services:`;

const CLOSING = `
# Without a channel, a call for help only goes to standard error.
# notify:
#   - { type: webhook, url: "\${HEAL_WEBHOOK}" }`;

export function policyText(drafts: Draft[], answering: Set<string>): string {
  return [OPENING, ...drafts.flatMap((draft) => serviceLines(draft, answering)), CLOSING].join("\n");
}

function serviceLines(
  { name, selector, replicas, dependsOn, hasHealthcheck, urls }: Draft,
  answering: Set<string>,
): string[] {
  const [key, value = ""] = describeSelector(selector).split(/: (.*)/s);
  const url = urls.find((each) => answering.has(each));
  const check = url ?? urls[0];
  const comment = url ? "" : "# ";
  return [
    `  ${scalar(name.replace(/[^\w./-]/g, "_"))}:`,
    `    ${key}: ${scalar(value)}`,
    ...(replicas > 1 ? [`    replicas: ${replicas}`] : []),
    ...(dependsOn.length > 0 ? [`    # Depends on ${oneLine(listed(dependsOn))}, as its labels say.`] : []),
    hasHealthcheck
      ? "    # Docker's healthcheck is followed."
      : "    # It has no healthcheck, so only an HTTP check would notice a hang.",
    "    allow: [start, restart]",
    ...(check && !url
      ? ["    # This port did not pass just now. Give it a path that does, then uncomment."]
      : []),
    ...(check ? [`    ${comment}http:`, `    ${comment}  - url: ${check}`] : []),
  ];
}

/** Labels can hold anything, and must stay one value. */
function scalar(text: string): string {
  return /^[\w./-]+$/.test(text) ? stringify(text).trimEnd() : JSON.stringify(text.replaceAll("${", "$$$${"));
}
