import { applyReset } from "../policy/operator.ts";
import { operator } from "./operator.ts";
import type { GlobalOptions } from "./options.ts";
import { printDone } from "./output.ts";
import { findStateSetting, openLedger, requireServices } from "./setting.ts";

export async function resetCommand(options: GlobalOptions, [service = ""]: string[]): Promise<number> {
  const setting = findStateSetting(options);
  await requireServices([service], setting);
  openLedger(setting.directory, options.dryRun).change(({ state, audit }) => {
    applyReset(state, service);
    const incident = state.services.get(service)?.incident?.id;
    audit({ kind: "reset", service, incident, text: `budgets cleared by ${operator()}` });
  });
  printDone(options, `The budgets of ${service} are cleared, and the next pass may repair it.`, {
    reset: service,
  });
  return 0;
}
