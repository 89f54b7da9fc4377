import type { Seen } from "../../incident/observation.ts";
import { isStandIn } from "../../incident/selection.ts";
import type { Container } from "../../model/container.ts";
import type { ActionReport, Condition } from "../../model/report.ts";
import { oneLine } from "../../model/text.ts";
import { type Explanation, explain } from "../../reconcile/explain.ts";
import type { GlobalOptions } from "../options.ts";
import { colors, labelled, paintState, print, printJson } from "../output.ts";
import { openService } from "./ports.ts";

interface CheckLine {
  kind: string;
  container: string | null;
  verdict: "pass" | "fail" | "unknown" | "starting" | "skipped";
  detail: string;
}

export async function explainCommand(options: GlobalOptions, [name]: string[]): Promise<number> {
  const { service, ports } = await openService("explain", name, { ...options, dryRun: true });
  const explanation = await explain(service, ports);
  const { report, seen, dependencies, limits, next } = explanation;
  const would = outlookOf(explanation);
  if (options.json) {
    printJson({ ...report, checks: checksOf(seen), dependencies, would, limits, next: next ?? null });
  } else print(explanationLines(explanation));
  return 0;
}

export function explanationLines(explanation: Explanation): string[] {
  const { report, seen, dependencies, limits, stopped, next, rollbackTarget } = explanation;
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [colors.bold(`${title}:`), ...lines.map((line) => `  ${line}`)] : [];
  const condition = ({ name, holds, reason }: Condition): string =>
    `${holds ? colors.green("ok") : colors.red("NO")} ${name}: ${reason}`;
  const checks = checksOf(seen).map(({ verdict, container, detail }) => {
    const paint = verdict === "pass" ? colors.green : verdict === "fail" ? colors.red : colors.yellow;
    return `${paint(verdict)} ${oneLine(container && !detail.includes(container) ? `${container}: ${detail}` : detail, 300)}`;
  });
  const others = dependencies.map(
    ({ name, role, state, reason }) =>
      `${name}${role === "proxy" ? " (its proxy)" : ""}: ${paintState(state)}${state === "healthy" ? "" : `, ${oneLine(reason)}`}`,
  );
  return [
    `${colors.bold(report.name)}: ${paintState(report.state)}`,
    oneLine(report.reason.replace(`; stopped because ${stopped}`, ""), 400),
    ...labelled([
      ["heal would", outlookOf(explanation)],
      ["Next", next],
      ["Or", rollbackTarget && `to go back to ${rollbackTarget}: heal rollback ${report.name}`],
    ]),
    "",
    ...section("Checks", checks),
    ...section("Depends on", others),
    ...section("Limits", limits.map(condition)),
    ...section("For a known-good release to stand in", (report.conditions ?? []).map(condition)),
  ];
}

function outlookOf({ report, seen, claimedBy, stopped, wasTold }: Explanation): string {
  const { state, actions } = report;
  if (claimedBy) return `leave it to ${claimedBy}, which is at work on it.`;
  if (actions.length > 0) return `${actions.map(plannedText).join(", then ")}.`;
  if (stopped) return `${wasTold ? "do no more" : "call a person"}, because ${stopped.replace(/\.$/, "")}.`;
  if (state === "held") return "leave it alone while it is held.";
  if (state === "emergency") return "keep the stand-in running until a deploy replaces it.";
  if (state === "unknown") return "repair nothing, since it cannot tell.";
  return seen.diagnosis.kind === "healthy" ? "do nothing." : "wait, and look again.";
}

function plannedText({ action, container, detail }: ActionReport): string {
  const [step = "", ...rest] = (detail.split("; ").at(-1) ?? "").split(", ");
  const what =
    step === action && container
      ? `${action}${/^(re)?start$/.test(action) ? "" : " for"} ${container}`
      : step;
  return rest.length > 0 ? `${what} (${rest.join(", ")})` : what;
}

function checksOf({ subject: { service }, assessment, probes, pages }: Seen): CheckLine[] {
  const { containers } = assessment;
  const skipped = (kind: string, detail: string): CheckLine => ({
    kind,
    container: null,
    verdict: "skipped",
    detail,
  });
  const isUnprobed = probes.length === 0 && service.http.length + service.direct.length > 0;
  return [
    ...containers.map((container) => containerCheck(container, assessment.diagnosis.kind === "healthy")),
    ...(containers.length === 0
      ? [{ ...skipped("container", "there is no container"), verdict: "fail" as const }]
      : []),
    ...probes.map(({ kind, containerId, verdict, detail }) => ({
      ...{ kind, verdict, detail },
      container: containers.find(({ id }) => id === containerId)?.name ?? null,
    })),
    ...(isUnprobed ? [skipped("checks", "its own checks, while its container is in this state")] : []),
    ...pages.map(({ verdict, detail }) => ({ kind: "page", container: null, verdict, detail })),
    ...(pages.length === 0 && service.pages.length > 0
      ? [skipped("page", "its pages, which a watchdog pass does not open")]
      : []),
  ];
}

/** `isSound`: the engine's facts speak for the service, as they do for a job that has ended well. */
function containerCheck(container: Container, isSound: boolean): CheckLine {
  const { name, status, health } = container;
  const runs = status === "running";
  const byHealth = ({ healthy: "pass", starting: "starting", unhealthy: "fail" } as const)[
    health?.status ?? "healthy"
  ];
  const facts = [
    `${name} is ${status}`,
    isStandIn(container) && "as a stand-in",
    runs && (health ? `its healthcheck says ${health.status}` : "with no healthcheck"),
  ];
  const verdict = runs ? byHealth : isSound ? "pass" : "fail";
  return { kind: "container", container: name, verdict, detail: facts.filter(Boolean).join(", ") };
}
