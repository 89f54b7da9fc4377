import { uptimeMs } from "../store/process.ts";
import { processTable, readProc } from "../store/process-group.ts";
import type { ProcessFacts } from "./strays.ts";

/** USER_HZ is 100 wherever Node runs. */
const MS_PER_TICK = 10;

export function readProcessFacts(): ProcessFacts[] {
  const nowUpMs = uptimeMs();
  return processTable().map(({ pid, parent, session, startTicks }) => ({
    pid,
    parent,
    session,
    argv: (readProc(pid, "cmdline") ?? "").split("\0").filter(Boolean),
    ageMs: nowUpMs - startTicks * MS_PER_TICK,
    cgroup: cgroupOf(readProc(pid, "cgroup") ?? ""),
    nested: /^NSpid:\s+\d+[ \t]+\d/m.test(readProc(pid, "status") ?? ""),
  }));
}

/** systemd's own hierarchy under cgroup v1, else the only one. */
function cgroupOf(text: string): string {
  return (/^\d+:name=systemd:(.*)$/m.exec(text) ?? /^0::(.*)$/m.exec(text))?.[1] ?? "";
}
