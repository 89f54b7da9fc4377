import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { serviceNamed } from "../../incident/roster.ts";
import { conflictScan, provenance, replay, type Step } from "../../learn/approval.ts";
import { pastOf } from "../../learn/lessons.ts";
import { isReady, READY_INCIDENTS, READY_SCORE } from "../../learn/promotion.ts";
import { formatRule } from "../../learn/rule-file.ts";
import { sign, signerOf } from "../../learn/signature.ts";
import { HealError, messageOf } from "../../model/error.ts";
import type { Rule, RuleEntry } from "../../model/rule.ts";
import { readAudit } from "../../store/audit-read.ts";
import { verifyAudit } from "../../store/audit-verify.ts";
import { operator } from "../operator.ts";
import type { GlobalOptions } from "../options.ts";
import { colors, print, printJson } from "../output.ts";
import { readState } from "../setting.ts";
import { RuleDesk } from "./desk.ts";

interface ApproveOptions extends GlobalOptions {
  key: string;
  yes?: boolean;
}

export async function approveCommand(options: ApproveOptions, [id = ""]: string[]): Promise<number> {
  const desk = new RuleDesk(options);
  const entry = desk.entry(id);
  const say = (line: string): void => void (options.json || print([line]));
  const steps: Step[] = [];
  const finish = (code: number, text: string, file?: string): number => {
    if (options.json)
      printJson({
        id,
        approved: file !== undefined,
        dry_run: options.dryRun === true,
        steps,
        file,
        reason: text,
      });
    say(text);
    return code;
  };
  if (!isReady(entry)) {
    return finish(
      1,
      `${id} is not ready: it has score ${entry.score} and ${entry.runs} incidents, and needs ${READY_SCORE} and ${READY_INCIDENTS}.`,
    );
  }

  const version = Math.max(entry.version ?? 0, readState(desk.directory).rules[id]?.revokedThrough ?? 0) + 1;
  const rule: Rule = { id, version, when: entry.when, effect: entry.effect };
  say(`${id}: ${entry.summary}`);
  for await (const step of examine(rule, entry, desk, options)) {
    say(
      `${steps.push(step)}. ${step.step}: ${step.passed ? colors.green("passed") : colors.red("failed")}: ${step.detail}`,
    );
    if (!step.passed) return finish(1, "The rule is not approved.");
  }
  if (options.dryRun) return finish(0, "Dry run: nothing was signed.");

  const text = formatRule(rule, entry.line, {
    by: operator(),
    at: new Date().toISOString(),
    score: entry.score,
    incidents: entry.incidents.slice(-20),
  });
  const signature = sign(text, options.key);
  const signer = signerOfFresh(text, signature);
  if (!desk.rulebook.trusts(signer)) {
    throw new HealError(
      "usage",
      `No loop would follow this rule: its key, ${signer}, is not among the policy's rules.signers.`,
      "Add the public key there, then approve again.",
    );
  }
  const file = desk.rulebook.fileOf(id);
  desk.decide(
    id,
    `was approved as version ${version} and signed with ${signer}`,
    (standing) => ({ ...standing, failures: 0, rejected: false }),
    () => save(desk, id, text, signature),
  );
  return finish(0, `Signed and saved as ${file}, version ${version}.`, file);
}

/** Each step runs only once the one before it has passed and been shown. */
async function* examine(
  rule: Rule,
  entry: RuleEntry,
  { directory, policy, rulebook }: RuleDesk,
  options: ApproveOptions,
): AsyncGenerator<Step> {
  const nowMs = Date.now();
  const audit = verifyAudit(directory);
  const { lessons } = pastOf(readAudit(directory));
  yield provenance(entry, audit.ok ? undefined : audit.problem, lessons);

  const { service: name } = rule.when;
  const service = serviceNamed(policy, name);
  yield conflictScan(rule, service, rulebook.active(readState(directory)), nowMs);
  if (service) yield replay(rule, service, policy, lessons, nowMs);
  if (!options.dryRun) yield await confirmation(options);
}

async function confirmation({ yes }: ApproveOptions): Promise<Step> {
  if (yes) return { step: "confirmation", passed: true, detail: "given with --yes" };
  if (!process.stdin.isTTY)
    throw new HealError(
      "usage",
      "There is no terminal at which to confirm the rule.",
      "Run this at a terminal, or add --yes.",
    );
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Sign this rule? [y/N] ").catch(() => "");
  terminal.close();
  const passed = /^y(es)?$/i.test(answer.trim());
  return { step: "confirmation", passed, detail: passed ? `given by ${operator()}` : "declined" };
}

/** ssh-keygen reads a signature only from a file. */
function signerOfFresh(text: string, signature: string): string {
  const folder = mkdtempSync(join(tmpdir(), "heal-"));
  try {
    writeFileSync(join(folder, "sig"), signature);
    const signed = signerOf(text, join(folder, "sig"));
    return "signer" in signed ? signed.signer : "which cannot be told";
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function save({ policy, directory }: RuleDesk, id: string, text: string, signature: string): void {
  const { folder } = policy.rules;
  for (const [name, content] of [
    [`${id}.yml.sig`, signature],
    [`${id}.yml`, text],
  ] as const) {
    if (!folder) {
      directory.write(`rules/${name}`, content);
      continue;
    }
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, name), content);
    } catch (error) {
      throw new HealError(
        "usage",
        `The rule could not be saved: ${messageOf(error)}.`,
        `Approve it as a user who may write to ${folder}.`,
      );
    }
  }
}
