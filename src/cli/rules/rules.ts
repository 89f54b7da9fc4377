import { rmSync } from "node:fs";
import { HealError } from "../../model/error.ts";
import type { RuleEntry } from "../../model/rule.ts";
import { listed, oneLine } from "../../model/text.ts";
import type { GlobalOptions } from "../options.ts";
import { colors, isoOf, print, printDone, printJson, table } from "../output.ts";
import { readState } from "../setting.ts";
import { RuleDesk } from "./desk.ts";

export function listCommand(options: GlobalOptions): number {
  const desk = new RuleDesk(options);
  const entries = desk.entries();
  const unreadable = desk.rulebook.all(readState(desk.directory)).filter(({ rule }) => !rule);
  for (const { file, problem } of unreadable) process.stderr.write(`heal: ${file} is ignored: ${problem}.\n`);
  if (options.json) printJson({ rules: entries.map(entryJson) });
  else if (entries.length === 0)
    print([
      "There is no rule or candidate yet. `heal learn` finds them in the incidents that heal has closed.",
    ]);
  else {
    const rows = entries.map(({ id, state, score, runs, summary, remark }) => [
      id,
      state,
      `${score}`,
      `${runs}`,
      oneLine(remark ?? summary, 120),
    ]);
    print(table([["ID", "STATE", "SCORE", "RUNS", "RULE"].map(colors.dim), ...rows]));
  }
  return 0;
}

export function showCommand(options: GlobalOptions, [id = ""]: string[]): number {
  const desk = new RuleDesk(options);
  const entry = desk.entry(id);
  if (options.json) printJson(entryJson(entry));
  else {
    const rows = [
      ["Rule", entry.summary],
      ["State", entry.remark ? `${entry.state}: ${entry.remark}` : entry.state],
      ["Score", `${entry.score} of 5, from ${entry.runs} confirmed and ${entry.failures} failed`],
      ["Incidents", listed(entry.incidents)],
      ...entry.notes.map((note) => ["Note", note]),
      ...(entry.version ? [["File", `${desk.rulebook.fileOf(id)}, version ${entry.version}`]] : []),
      ...(entry.state === "ready" ? [["Next", `heal rules approve ${id} --key ~/.ssh/id_ed25519`]] : []),
    ];
    print(table(rows));
  }
  return 0;
}

export function feedbackCommand(options: GlobalOptions, [id = "", verdict = ""]: string[]): number {
  if (verdict !== "good" && verdict !== "bad")
    throw new HealError(
      "usage",
      `"${verdict}" is no feedback.`,
      `Write: heal rules feedback ${id} good, or bad.`,
    );
  const desk = new RuleDesk(options);
  const before = desk.entry(id).score;
  const score = Math.max(1, Math.min(5, before + (verdict === "good" ? 1 : -1)));
  desk.decide(id, `was called ${verdict}`, (standing) => ({
    ...standing,
    feedback: (standing.feedback ?? 0) + score - before,
  }));
  printDone(options, `${id} now scores ${score}.`, { id, score });
  return 0;
}

export function rejectCommand(options: GlobalOptions, [id = ""]: string[]): number {
  const desk = new RuleDesk(options);
  if (desk.entry(id).version)
    throw new HealError("usage", `${id} is a signed rule, not a candidate.`, `Run: heal rules revoke ${id}`);
  desk.decide(id, "was rejected", (standing) => ({ ...standing, rejected: true }));
  printDone(options, `${id} is rejected, and will not be proposed again.`, { id, state: "rejected" });
  return 0;
}

export function revokeCommand(options: GlobalOptions, [id = ""]: string[]): number {
  const desk = new RuleDesk(options);
  const { version } = desk.entry(id);
  if (!version)
    throw new HealError(
      "usage",
      `${id} is not a signed rule.`,
      `To drop a candidate, run: heal rules reject ${id}`,
    );
  desk.decide(id, `was revoked at version ${version}`, (standing) => ({
    ...standing,
    revokedThrough: Math.max(version, standing.revokedThrough ?? 0),
  }));
  // The record comes first: it holds even where the folder is read-only, or git brings the file back.
  const file = desk.rulebook.fileOf(id);
  try {
    if (!options.dryRun) for (const each of [file, `${file}.sig`]) rmSync(each, { force: true });
  } catch {
    process.stderr.write(
      `heal: ${file} could not be removed. It is ignored; remove it where it comes from.\n`,
    );
  }
  printDone(options, `${id} is revoked.`, { id, state: "revoked" });
  return 0;
}

function entryJson({ lastSeenAtMs, effect: { escalateAfter, ...effect }, ...entry }: RuleEntry): object {
  return {
    ...entry,
    do: { ...effect, escalate_after: escalateAfter },
    last_seen_at: isoOf(lastSeenAtMs || undefined),
  };
}
