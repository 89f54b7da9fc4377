import { parse } from "yaml";
import { APP_IMAGE } from "../test/support/image.ts";
import { onStage } from "../test/support/stage.ts";
import { type Figure, figure } from "./figure.ts";

const CONTAINERS = 50;
const UNUSUAL = 10;
const FROZEN = 2;

/** `heal init` on a host where half of the servers declare no port, ten of those use an unusual one, and two never answer. */
export function benchInit(): Promise<Figure[]> {
  return onStage(async ({ engine, heal, app }) => {
    for (let number = 0; number < CONTAINERS / 2; number++) {
      const port = number < UNUSUAL ? 7070 : 8080;
      await engine.docker("run", "--detach", `--name=quiet${number}`, `--env=PORT=${port}`, APP_IMAGE);
      await app(`web${number}`);
    }
    for (let number = 0; number < FROZEN; number++)
      await engine.docker("exec", `web${number}`, "killall", "-STOP", "httpd");
    const runs = [await heal.run("init"), await heal.run("init"), await heal.run("init")];
    const unchecked = runs.map(({ stdout }) => {
      const checked = Object.values<{ http?: unknown }>(parse(stdout).services).filter(({ http }) => http);
      return CONTAINERS - FROZEN - checked.length;
    });
    return [
      figure(
        `heal init, ${CONTAINERS} containers, slowest of 3`,
        Math.max(...runs.map(({ tookMs }) => tookMs)) / 1000,
        "s",
        5,
      ),
      figure("  sound servers that got no check", Math.max(...unchecked), "", 0),
    ];
  });
}
