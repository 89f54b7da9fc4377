import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { endJob } from "../../../src/gate/end-job.ts";
import type { Job, JobProcess } from "../../../src/model/job.ts";
import { identify, identifySelf } from "../../../src/store/process.ts";
import { isAlive } from "../../support/process.ts";

test.each<[string, Partial<JobProcess>, boolean]>([
  ["the job itself is ended", {}, true],
  ["a later process with its pid is spared", { startTicks: 1 }, false],
  ["a process with its pid after a reboot is spared", { bootId: "earlier" }, false],
  ["a process with its pid in another namespace is spared", { pidNamespace: "pid:[1]" }, false],
])("%s", async (_name, difference, ended) => {
  const child = spawn("sleep", ["60"], { detached: true, stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  const pid = child.pid ?? 0;
  const job = {
    id: "1",
    name: "crawl",
    wrapper: { ...identifySelf(), ...difference },
    leader: { ...identify(pid), ...difference },
  } as Job;
  expect((await endJob(job)).outcome).toBe(ended ? "done" : "failed");
  expect(isAlive(pid)).toBe(!ended);
});
