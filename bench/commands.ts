import type { AuditRecord } from "../src/model/audit.ts";
import { DAY, SECOND } from "../src/model/time.ts";
import { AuditLog } from "../src/store/audit.ts";
import { StateDirectory } from "../src/store/directory.ts";
import { saveLooks } from "../src/store/history/save.ts";
import { onStage } from "../test/support/stage.ts";
import { copiedEngine } from "./copied-engine.ts";
import { type Figure, figure } from "./figure.ts";
import { BARE_NODE, race } from "./timing.ts";

const COMMANDS = [
  "watch",
  "--dry-run",
  "post-deploy web1",
  "status",
  "status web1",
  "status --prometheus",
  "explain web1",
  "uptime --since 90d",
  "uptime web1",
  "report",
  "releases",
  "log",
  "log web1 --since 7d",
  "log --verify",
  "recall gave 500",
  "learn",
  "pause web1 --for 1m",
  "resume web1",
];
const CAUSE = "unhealthy: GET http://127.0.0.1:8080/health gave 500";
const RUN: AuditRecord = {
  kind: "run",
  loop: "watch",
  outcome: "goal-met",
  text: "goal-met. Done: checked 1000 services. Next: nothing.",
};

/** A year in which a pass ran each minute, and each service had an outage every ten days. */
function fillYear(directory: StateDirectory, names: string[]): void {
  directory.prepare();
  const log = new AuditLog(directory);
  for (let day = 365; day > 0; day--) {
    const atMs = Date.now() - day * DAY;
    const failed = names.filter((_, index) => (index + day) % 10 === 0);
    const incidents = failed.flatMap((service): AuditRecord[] => {
      const about = { service, incident: `${service}-${day}` };
      return [
        { ...about, kind: "opened", text: CAUSE, data: { fault: "http" } },
        { ...about, kind: "intent", action: "restart", text: CAUSE },
        { ...about, kind: "outcome", action: "restart", outcome: "done", text: `restarted ${service}` },
        { ...about, kind: "closed", text: `${service} was healed in 30s: ${CAUSE}` },
      ];
    });
    log.append([...Array(1440).fill(RUN), ...incidents], atMs);
    const looks = [
      ...failed.map((service) => ({ service, atMs, state: "down", reason: CAUSE }) as const),
      ...names.map(
        (service) =>
          ({ service, atMs: atMs + 30 * SECOND, state: "up", reason: "", responseMs: 20 }) as const,
      ),
    ];
    if (day <= 90) saveLooks(directory, looks, atMs + DAY, { everyMs: DAY, sinceMs: 0 });
  }
}

function timesOn(count: number, title: string, isOld: boolean): Promise<Figure[]> {
  return onStage(async (stage) => {
    const { heal } = stage;
    await stage.app("original");
    const { names, env, close } = await copiedEngine(stage, count);
    if (isOld) fillYear(new StateDirectory(heal.stateDir), names);
    const contenders = COMMANDS.map((line) => ({ argv: ["heal", ...line.split(" ")], heal, env }));
    const [bare, ...costs] = await race([BARE_NODE, ...contenders], 3);
    close();
    return costs.map(({ ms, megabytes }, index) =>
      figure(
        `${title}: heal ${COMMANDS[index]}`,
        ms / bare.ms,
        `times (${Math.round(ms)} ms, ${Math.round(megabytes)} MB)`,
      ),
    );
  });
}

/** Each command against `node -e 0`, on a small new host and on a large old one. */
export async function benchCommands(): Promise<Figure[]> {
  return [...(await timesOn(5, "5 services", false)), ...(await timesOn(1000, "1,000 and a year", true))];
}
