import type { CheckTools } from "../../checks/check.ts";
import { runChecks } from "../../checks/run.ts";
import { brokenHealthcheck } from "../../incident/condition.ts";
import { optsOut } from "../../incident/opt-in.ts";
import { rosterOf } from "../../incident/roster.ts";
import { containersOf, interestIn } from "../../incident/selection.ts";
import type { Container, ContainerSummary } from "../../model/container.ts";
import { COMPOSE_PROJECT, HTTP_CHECK, TCP_CHECK } from "../../model/labels.ts";
import type { Policy, Service } from "../../model/policy.ts";
import { scrubberOf } from "../../model/secrets.ts";
import { counted } from "../../model/text.ts";
import type { Clock } from "../../model/time.ts";
import { advice, type Finding, fine, problem } from "./finding.ts";
import type { EngineView } from "./setup.ts";

/** Names each check that cannot be made, and why. Whether a service passes is the watchdog's question. */
export async function checkChecks(
  { reader, inventory }: EngineView,
  policy: Policy,
  clock: Clock,
): Promise<Finding[]> {
  const watchedIn = (listed: ContainerSummary[]): Service[] =>
    rosterOf(policy, listed).flatMap(({ service, watched }) => (watched ? [service] : []));
  const snapshot = await reader.snapshot((listed) =>
    watchedIn(listed).flatMap(({ selector }) => interestIn(selector, listed)),
  );
  const { listed, inspected } = snapshot;
  const services = watchedIn(listed);
  const tools = { inventory, clock, scrub: scrubberOf(policy.secrets) };
  const ofServices = services.map((service) => {
    const running = containersOf(service.selector, snapshot).filter(({ status }) => status === "running");
    return findingsOf(service, running, tools);
  });
  const findings = [
    ...(await Promise.all(ofServices)).flat(),
    ...policy.projects
      .filter(({ name }) => !listed.some(({ labels }) => labels[COMPOSE_PROJECT] === name))
      .map(({ name }) =>
        problem(
          `No container belongs to the project ${name}.`,
          "Deploy it, or compare the policy with: docker compose ls",
        ),
      ),
    ...listed
      .filter((each) => each.status === "running" && !inspected.has(each.id) && !optsOut(each))
      .filter(({ labels }) => labels[HTTP_CHECK] || labels[TCP_CHECK])
      .map(({ name }) =>
        advice(
          `${name} has a label that names a check, but is not watched.`,
          policy.labelled ? "Label it heal=true as well." : "Add it to the policy.",
        ),
      ),
  ];
  return findings.length > 0
    ? findings
    : [fine(`Nothing keeps heal from checking ${counted(services.length, "service")}.`)];
}

async function findingsOf(service: Service, running: Container[], tools: CheckTools): Promise<Finding[]> {
  const { name, labelProblem, direct, http } = service;
  const findings = labelProblem
    ? [problem(`${name}: ${labelProblem}.`, "Mend the label and recreate the container.")]
    : [];
  const reachable: Container[] = [];
  for (const container of running) {
    const why = brokenHealthcheck(container);
    const cure = "Add the program to the image, or change the healthcheck.";
    if (why)
      findings.push((http.length + direct.length > 0 ? advice : problem)(`${container.name}: ${why}.`, cure));
    const reach = direct.some((check) => "port" in check)
      ? await tools.inventory.reach(container)
      : undefined;
    if (!reach || "ips" in reach) reachable.push(container);
    else
      findings.push(
        problem(`heal cannot reach ${container.name} at its own address: ${reach.problem}.`, reach.cure),
      );
  }
  const results = await runChecks(service, reachable, tools);
  const unmade = results.filter(({ verdict }) => verdict === "unknown");
  const cure = "Mend the check. Until then the service is `unknown`, and this check causes no repair.";
  return [...findings, ...unmade.map(({ detail }) => problem(`${name}: ${detail}.`, cure))];
}
