import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { loadPolicy } from "../../../src/config/load.ts";
import { recall } from "../../../src/learn/recall/index.ts";
import type { AuditRecord } from "../../../src/model/audit.ts";
import { type AuditLimits, AuditLog } from "../../../src/store/audit.ts";
import { StateDirectory } from "../../../src/store/directory.ts";

/** A policy, runbooks and a state directory that last for one test. */
export class Host {
  readonly dir = mkdtempSync(join(tmpdir(), "heal-recall-"));
  readonly directory = new StateDirectory(join(this.dir, "state"));
  readonly file = join(this.dir, "heal.yml");

  constructor(settings: object = {}) {
    onTestFinished(() => rmSync(this.dir, { recursive: true, force: true }));
    mkdirSync(join(this.dir, "books"));
    this.configure(settings);
  }

  configure(settings: object): void {
    const policy = { version: 1, recall: { runbooks: "books", ...settings } };
    writeFileSync(this.file, JSON.stringify(policy), { mode: 0o644 });
  }

  policy() {
    return loadPolicy({ file: this.file, env: {}, cwd: "/" });
  }

  audit(records: AuditRecord[], limits?: AuditLimits): void {
    this.directory.prepare();
    new AuditLog(this.directory, limits).append(records, Date.UTC(2026, 0, 2, 3, 4));
  }

  notes(...notes: string[]): void {
    this.audit(notes.map((note) => ({ kind: "reset", service: "web", text: "reset", data: { note } })));
  }

  runbook(name: string, text: string | Buffer): string {
    const path = join(this.dir, "books", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  search(text: string, dryRun = false) {
    return recall(this.directory, this.policy(), { text, count: 5, dryRun });
  }

  async texts(text: string): Promise<string[]> {
    return (await this.search(text)).hits.map((hit) => hit.text);
  }
}
