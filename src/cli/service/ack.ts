import { ackText, amendIncidents } from "../../incident/operator.ts";
import { HealError } from "../../model/error.ts";
import { incidentsOf, recordOf, type State } from "../../model/state.ts";
import { formatInstant } from "../../model/time.ts";
import { operator, remarkOf } from "../operator.ts";
import { durationOption, type GlobalOptions, LONGEST_SPAN_MS } from "../options.ts";
import { isoOf, printDone } from "../output.ts";
import { findStateSetting, openStateStore, requireService } from "../setting.ts";

export async function ackCommand(
  options: GlobalOptions & { for: string; note?: string },
  [name]: string[],
): Promise<number> {
  const untilMs = Date.now() + durationOption("--for", options.for, LONGEST_SPAN_MS);
  const setting = findStateSetting(options);
  const service = await requireService("ack", name, setting);
  const note = options.note ? await remarkOf(options.note, setting.policy) : undefined;
  const ack = { by: operator(), untilMs, note };
  const incident = openStateStore(setting.directory, options.dryRun).change(({ state, nowMs, audit }) => {
    const [open] = incidentsOf(recordOf(state, service));
    if (!open) throw nothingOpen(service, state);
    amendIncidents(state, service, { ack });
    audit({
      kind: "ack",
      service,
      incident: open.id,
      text: ackText({ ack }, nowMs) ?? "acknowledged",
      data: { ack },
    });
    return open.id;
  });
  printDone(
    options,
    `No reminders about ${service} until ${formatInstant(untilMs)}. Repairs and the all-clear go on.`,
    {
      acknowledged: service,
      incident,
      by: ack.by,
      until: isoOf(untilMs),
      note: note ?? null,
    },
  );
  return 0;
}

function nothingOpen(service: string, state: State): HealError {
  const [cause] = [...state.services].find(([, { incident }]) => incident?.affected.includes(service)) ?? [];
  return new HealError(
    "usage",
    `${service} has no open incident, so there is nothing to acknowledge.`,
    cause
      ? `It is part of the incident of ${cause}: heal ack ${cause}`
      : `To keep heal away while you work: heal pause ${service} --for 1h`,
  );
}
