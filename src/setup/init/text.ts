import { stringify } from "yaml";
import { describeSelector } from "../../incident/selection.ts";
import type { PortCheck, TcpCheck } from "../../model/check.ts";
import type { HttpCheck } from "../../model/policy.ts";
import { listed, oneLine } from "../../model/text.ts";
import type { Draft } from "./draft.ts";
import { proxyProgram } from "./programs.ts";
import type { Role } from "./roles.ts";

const OPENING = `# Written by \`heal init\` for the containers that were running. Try it with: heal --dry-run
version: 1

# defaults:
#   attempts: 2     # tries of one remedy in one incident
#   per_hour: 4     # repairs of one service in a sliding hour

services:`;

const CLOSING = `# Without a channel, a call for help only goes to standard error.
# notify:
#   - { type: webhook, url: "\${HEAL_WEBHOOK}" }

# A dead man's switch elsewhere tells you when heal or this host has stopped.
# heartbeat: "\${HEAL_HEARTBEAT}"`;

const REPAIRS = "allow: [start, restart]";
const PERMISSIONS: Record<Role, string[]> = {
  store: [
    "# A data store is started, but a person decides on a restart, which can cost data.",
    "allow: [start]",
  ],
  job: ["# A job: heal reports its failure, and never runs it again.", "one_shot: true"],
  "job or worker": [
    "# Unlike its neighbours it has no restart policy, as a job has none. If it should keep running, remove `one_shot`.",
    "one_shot: maybe",
    REPAIRS,
  ],
  worker: [REPAIRS],
  proxy: [REPAIRS],
  server: [REPAIRS],
};

export function policyText(drafts: Draft[]): string {
  const services = drafts.flatMap((draft) => [
    `  ${scalar(draft.service.name)}:`,
    ...[identityLines, permissionLines, checkLines, hangLines, optionLines]
      .flatMap((part) => part(draft))
      .map((line) => `    ${line}`),
    "",
  ]);
  return [OPENING, ...services, ...projectLines(drafts), CLOSING].join("\n");
}

function projectLines(drafts: Draft[]): string[] {
  const projects = new Set(
    drafts.flatMap(({ service: { selector } }) => (selector.kind === "compose" ? selector.project : [])),
  );
  if (projects.size === 0) return [];
  return [
    "# To watch the services that Compose adds later, too:",
    "# projects:",
    ...[...projects].map((project) => `#   ${scalar(project)}: { allow: [start] }`),
    "",
  ];
}

function identityLines({ service, behind }: Draft): string[] {
  const { selector, containers, versioned, dependsOn, role } = service;
  const [key, value = ""] = describeSelector(selector).split(/: (.*)/s);
  const lines = [`${key}: ${scalar(value)}`];
  if (versioned) {
    lines.push(
      selector.kind === "label"
        ? "# Its container's name changes with each release, and this label does not."
        : "# If this name changes with each release, give its containers a label of their own and select by `label`.",
    );
  } else if (containers.length > 1 && role !== "job") lines.push(`replicas: ${containers.length}`);
  if (dependsOn.length > 0) lines.push(`# Depends on ${oneLine(listed(dependsOn))}, as its labels say.`);
  if (behind) lines.push(`behind: ${scalar(behind)}`);
  return lines;
}

function permissionLines({ service }: Draft): string[] {
  return PERMISSIONS[service.role];
}

function checkLines({ urls, direct }: Draft): string[] {
  const list = (key: string, checks: (HttpCheck | PortCheck | TcpCheck)[]): string[] =>
    checks.length > 0 ? [`${key}:`, ...checks.map((check) => `  - ${checkText(check)}`)] : [];
  return [
    ...list("http", [...direct.filter(({ kind }) => kind === "http"), ...urls]),
    ...list(
      "tcp",
      direct.filter(({ kind }) => kind === "tcp"),
    ),
  ];
}

function checkText(check: HttpCheck | PortCheck | TcpCheck): string {
  const fields = (...parts: (string | undefined)[]): string => `{ ${parts.filter(Boolean).join(", ")} }`;
  if ("kind" in check && check.kind === "tcp") {
    const { port, speaks, send, expect } = check;
    return speaks
      ? fields(`port: ${port}`, `speaks: ${speaks}`)
      : `${fields(`port: ${port}`, `send: ${JSON.stringify(send)}`, `expect: ${JSON.stringify(expect)}`)}  # it answers this itself`;
  }
  return fields(
    "url" in check ? `url: ${scalar(check.url)}` : `port: ${check.port}, path: ${scalar(check.path)}`,
    Array.isArray(check.status) ? `status: [${check.status.join(", ")}]` : undefined,
    check.tls && "tls: { verify: false }",
  );
}

/** What would notice a hang, or how to get something that does. */
function hangLines({ service, urls, direct, fronts }: Draft): string[] {
  const { container, role, ports, unreachable } = service;
  if (role === "job" || role === "job or worker") return [];
  if (fronts.length > 0)
    return [`# Checked through the URLs of ${oneLine(listed(fronts))}, which it passes on.`];
  if (container.health) return ["# Docker's healthcheck is followed."];
  if (urls.length + direct.length > 0) return [];
  if (role === "worker") {
    return [
      "# No port of it was found open, so nothing would notice a hang. Have it touch a file as it works, then uncomment:",
      "# exec: [{ command: [sh, -c, 'find /tmp/alive -mmin -2 | grep -q .'] }]",
    ];
  }
  const web = unreachable ? undefined : ports.find(({ site }) => site);
  const why = unreachable
    ? `heal cannot reach its address: ${oneLine(unreachable)}`
    : "no request that is harmless to repeat passed just now";
  return [
    `# Nothing would notice a hang, since ${why}. Fill this in, then uncomment:`,
    web ? `# http: [{ port: ${web.port}, path: /health }]` : "# exec: [{ command: [PROGRAM, ARGUMENT] }]",
  ];
}

/** More that would suit this service, for a person to choose. */
function optionLines({ service, urls, direct, fronts, page }: Draft): string[] {
  const { role, program, selector } = service;
  const lines: string[] = [];
  if (fronts.length > 0 && proxyProgram(program) === "nginx") {
    lines.push(
      "# A reload follows an upstream that has moved, and drops no connection. To try it first, use instead:",
      "# allow: [start, reload, restart]",
      "# remedies: { reload: { exec: [nginx, -s, reload] } }",
    );
  }
  const servesHttp = urls.length > 0 || direct.some(({ kind }) => kind === "http");
  if (servesHttp && role !== "store" && selector.kind !== "label") {
    const trial = selector.kind === "compose" && !service.container.mounts.some(({ writable }) => writable);
    lines.push(
      `# To ${trial ? "try each release before it gets traffic, and to " : ""}fall back on a known-good release, use instead:`,
      `# allow: [start, restart, ${trial ? "trial, " : ""}rollback, emergency]`,
    );
  }
  if (page)
    lines.push("# To judge its page in a browser after each deploy:", `# pages: [{ url: ${scalar(page)} }]`);
  return lines;
}

/** Labels can hold anything, and must stay one value. */
function scalar(text: string): string {
  return /^[\w./=-]+$/.test(text)
    ? stringify(text).trimEnd()
    : JSON.stringify(text.replaceAll("${", "$$$${"));
}
