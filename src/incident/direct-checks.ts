import type { Container } from "../model/container.ts";
import type { Diagnosis, Failing, ProbeResult } from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";

/** A store fails Docker's healthcheck while it loads or recovers, so it is asked before that verdict counts. */
export function mayBeLoading({ direct }: Pick<Service, "direct">, diagnosis: Diagnosis): boolean {
  const isStore = direct.some((check) => check.kind === "tcp" && check.speaks);
  return isStore && diagnosis.kind === "failing" && diagnosis.fault === "unhealthy";
}

/** A restart would only make a store begin its loading again. Its other replicas are judged as ever. */
export function sparingLoading(diagnosis: Diagnosis, probes: ProbeResult[]): Diagnosis {
  const loading = probes.filter(({ verdict }) => verdict === "starting");
  if (!loading[0] || diagnosis.kind === "held") return diagnosis;
  const starting: Diagnosis = { kind: "starting", reason: loading[0].detail };
  if (diagnosis.kind !== "failing") return starting;
  const targets = diagnosis.targets.filter(
    ({ id }) => !loading.some(({ containerId }) => containerId === id),
  );
  return targets.length > 0 ? { ...diagnosis, targets } : starting;
}

/** A direct check has nothing in its way, so the fault is that of the replicas that failed it, and theirs alone. */
export function directFault(probes: ProbeResult[], serving: Container[]): Failing | undefined {
  const missed = probes.filter(({ verdict, containerId }) => verdict === "fail" && containerId);
  const targets = serving.filter(({ id }) => missed.some(({ containerId }) => containerId === id));
  return missed[0] && { kind: "failing", fault: "http", reason: `unhealthy: ${missed[0].detail}`, targets };
}
