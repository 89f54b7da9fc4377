import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Running, start } from "../test/support/process.ts";
import type { Stage } from "../test/support/stage.ts";

/** Starts something that restarts the unhealthy among these containers. */
export type Healer = (stage: Stage, containers: string[]) => Running | Promise<Running>;

export const shellLoop: Healer = ({ engine }) => {
  const script =
    'while :; do for id in $(docker ps -q -f health=unhealthy); do docker restart "$id"; done; sleep 5; done';
  return start(["sh", "-c", script], { env: { DOCKER_HOST: engine.host } });
};

export const monit: Healer = ({ engine, heal }, containers) => {
  const docker = `docker -H ${engine.host}`;
  const checks = containers.map((name) => {
    const [check, restart] = ["check", "restart"].map((what) => join(heal.dir, `${what}-${name}`));
    const header = `#!/bin/sh\nPATH=${process.env.PATH}\n`;
    writeFileSync(
      check,
      `${header}[ "$(${docker} inspect -f '{{.State.Health.Status}}' ${name})" != unhealthy ]\n`,
      { mode: 0o755 },
    );
    writeFileSync(restart, `${header}${docker} restart ${name}\n`, { mode: 0o755 });
    return `check program ${name} with path ${check}\n  restart program = "${restart}"\n  if status != 0 then restart`;
  });
  const files = ["pidfile", "idfile", "statefile"].map(
    (file) => `set ${file} ${join(heal.dir, `monit.${file}`)}`,
  );
  const control = join(heal.dir, "monitrc");
  writeFileSync(control, ["set daemon 5", ...files, ...checks, ""].join("\n"), { mode: 0o600 });
  return start(["monit", "-I", "-c", control]);
};
