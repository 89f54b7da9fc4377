import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import type { AuditEntry } from "../../src/model/audit.ts";
import { readAudit } from "../../src/store/audit-read.ts";
import { StateDirectory } from "../../src/store/directory.ts";
import { type Finished, type Running, start } from "./process.ts";
import { type Pass, parsePass } from "./report.ts";

/** How long a container counts as starting under `Heal.policy`, and so how long a vain repair takes. */
export const SETTLE_MS = 3000;

export interface PolicyDocument {
  defaults?: object;
  [key: string]: unknown;
}

/** The built CLI, with a working directory, a policy and a state directory of its own. */
export class Heal {
  readonly policyFile: string;
  readonly stateDir: string;
  /** Applies to every later run. */
  readonly env: NodeJS.ProcessEnv;
  /** What to run; the sandbox's copy of the build unless changed. */
  command = ["heal"];
  /** Every run so far, which is printed when a test fails. */
  readonly transcript: string[] = [];
  private readonly runs: Running[] = [];

  constructor(
    readonly dir: string,
    dockerHost: string,
    private readonly webhookUrl: string,
  ) {
    this.policyFile = join(dir, "heal.yml");
    this.stateDir = join(dir, "state");
    this.env = { DOCKER_HOST: dockerHost, HEAL_STATE_DIR: this.stateDir };
  }

  /** Writes ./heal.yml, with short waits and the test's receiver unless the document says otherwise. */
  policy(document: PolicyDocument): void {
    const defaults = { tolerate: "1s", settle: `${SETTLE_MS}ms`, ...document.defaults };
    const notify = [{ type: "webhook", url: this.webhookUrl }];
    this.policyText(
      stringify({ version: 1, notify, ...document, defaults }, { aliasDuplicateObjects: false }),
    );
  }

  /** Writes the policy and makes the pass that cron would have made while all was well. */
  async adopt(document: PolicyDocument): Promise<void> {
    this.policy(document);
    const { code, states, stdout } = await this.pass();
    if (code !== 0 || Object.values(states).some((state) => state !== "healthy")) {
      throw new Error(`All should be healthy before the fault (exit ${code}):\n${stdout}`);
    }
  }

  policyText(text: string): void {
    writeFileSync(this.policyFile, text, { mode: 0o644 });
  }

  start(...args: string[]): Running {
    const { child, finished } = start([...this.command, ...args], { cwd: this.dir, env: this.env });
    this.runs.push({ child, finished });
    return { child, finished: finished.then((run) => this.record(args, run)) };
  }

  run(...args: string[]): Promise<Finished> {
    return this.start(...args).finished;
  }

  /** One loop with --json; the watchdog unless `args` name another. */
  async pass(...args: string[]): Promise<Pass> {
    return parsePass(await this.run("--json", ...args));
  }

  /** Passes, one after another, as cron makes them. */
  async passes(count: number): Promise<Pass[]> {
    const passes: Pass[] = [];
    while (passes.length < count) passes.push(await this.pass());
    return passes;
  }

  async audit(): Promise<AuditEntry[]> {
    return [...readAudit(new StateDirectory(this.env.HEAL_STATE_DIR ?? this.stateDir))];
  }

  killRuns(): void {
    for (const { child } of this.runs) child.kill("SIGKILL");
  }

  protected record(args: string[], run: Finished): Finished {
    const head = `$ heal ${args.join(" ")} (exit ${run.code}, ${Math.round(run.tookMs)} ms)`;
    this.transcript.push(`${head}\n${run.stdout}${run.stderr}`);
    return run;
  }
}
