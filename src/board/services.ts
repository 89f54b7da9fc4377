import type { ServiceStatus } from "../incident/status.ts";
import { isWell, STATES_GRAVEST_FIRST } from "../model/report.ts";
import { MINUTE } from "../model/time.ts";
import type { Chronicle } from "./chronicle.ts";
import type { Facts } from "./facts.ts";

/** The next pass calls it healthy, long before a person has found the page. */
const HEALED_FOR_MS = 15 * MINUTE;

export interface Standing extends ServiceStatus {
  /** Set for a held service that does not serve. */
  outage?: "down" | "stopped";
}

/** How each service stands at this moment, the gravest first. */
export function standingsOf(facts: Facts, chronicle: Chronicle): Standing[] {
  const rank = ({ state, outage }: Standing): number =>
    STATES_GRAVEST_FIRST.indexOf(state) - (outage === "down" ? 3.5 : 0);
  return facts.status.services
    .map((service) => standingOf(service, facts, chronicle))
    .sort((a, b) => rank(a) - rank(b));
}

/** The state is saved once a service has a verdict. The history has every look, and so may know more. */
function standingOf(service: ServiceStatus, facts: Facts, chronicle: Chronicle): Standing {
  const { name, state, reason, seenAtMs = 0 } = service;
  const { trouble, lookedAtMs = 0 } = facts.timelines.get(name) ?? {};
  if (state === "held") {
    if (trouble?.state !== "down" && trouble?.state !== "stopped") return service;
    const told = reason.includes(trouble.reason) ? reason : `${reason} (${trouble.reason})`;
    return { ...service, outage: trouble.state, reason: told };
  }
  const isDownSince = trouble?.state === "down" && lookedAtMs > seenAtMs;
  if (isDownSince && (state === "emergency" || state === "failing"))
    return { ...service, state: "failing", reason: trouble.reason };
  if (!isWell(state)) return service;
  if (facts.deploying.some(({ services }) => services.length === 0 || services.includes(name)))
    return { ...service, state: "held", reason: "a deploy is under way, and has not been checked yet" };
  if (isDownSince) return { ...service, state: "degraded", reason: trouble.reason };
  const healed = chronicle.healed(name);
  if (!healed || facts.nowMs - healed.atMs > HEALED_FOR_MS) return service;
  return { ...service, state: "healed", reason: healed.text.split("\n")[0] ?? "" };
}
