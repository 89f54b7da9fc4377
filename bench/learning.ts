import { readFileSync } from "node:fs";
import { join } from "node:path";
import { median } from "../src/trends/detectors/statistics.ts";
import { succeed } from "../test/support/process.ts";
import { onStage } from "../test/support/stage.ts";
import { type Figure, figure } from "./figure.ts";

/** A fault that only the second remedy cures, before and after heal has learned that. */
export function benchLearning(): Promise<Figure[]> {
  return onStage(async ({ heal, app }) => {
    const web = await app("web");
    const key = join(heal.dir, "key");
    await succeed(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key]);
    const remedies = { "clear-cache": { exec: ["rm", "/state/broken"] } };
    const service = web.service({ allow: ["restart", "clear-cache"], remedies, per_hour: 50 });
    await heal.adopt({
      rules: { signers: [readFileSync(`${key}.pub`, "utf8").trim()] },
      services: { web: service },
    });
    const secondsToHeal = async (): Promise<number> => {
      const times: number[] = [];
      while (times.length < 3) {
        await web.break();
        const { states, tookMs } = await heal.pass();
        if (states.web !== "healed") throw new Error(heal.transcript.join("\n"));
        times.push(tookMs / 1000);
      }
      return median(times);
    };

    const before = await secondsToHeal();
    await heal.run("learn");
    const [{ id }] = JSON.parse((await heal.run("rules", "list", "--json")).stdout).rules;
    await heal.run("rules", "approve", id, "--key", key, "--yes");
    const after = await secondsToHeal();
    return [
      figure("time to heal before the rule (tolerate 1 s, settle 3 s)", before, "s"),
      figure("time to heal with it", after, "s"),
    ];
  });
}
