import { once } from "node:events";
import { type AuditEntry, isIdlePass } from "../model/audit.ts";
import { HealError } from "../model/error.ts";
import { counted, oneLine } from "../model/text.ts";
import { followAudit, readAudit, readAuditBackwards } from "../store/audit-read.ts";
import { verifyAudit } from "../store/audit-verify.ts";
import type { StateDirectory } from "../store/directory.ts";
import { countOption, durationOption, type GlobalOptions, LONGEST_SPAN_MS } from "./options.ts";
import { colors, print, printJson } from "./output.ts";
import { findStateSetting, knownServices, noSuchService } from "./setting.ts";

interface LogOptions extends GlobalOptions {
  lines?: string;
  since?: string;
  all?: boolean;
  follow?: boolean;
  verify?: boolean;
  head?: string;
}

const USUAL_LINES = 100;

export async function logCommand(options: LogOptions, [service]: string[]): Promise<number> {
  const setting = findStateSetting(options);
  const { directory } = setting;
  if (options.verify || options.head) return verify(directory, options);

  const left = new AbortController();
  process.stdout.once("error", () => left.abort());
  const sinceMs = options.since
    ? Date.now() - durationOption("--since", options.since, LONGEST_SPAN_MS)
    : undefined;
  // Plain --json is the whole chain, as programs expect it.
  const withIdle = options.all || (options.json && sinceMs === undefined);
  const matches = (entry: AuditEntry): boolean =>
    (service === undefined || entry.service === service) && (withIdle || !isIdlePass(entry));
  let isEmpty = true;
  const show = async (entry: AuditEntry): Promise<void> => {
    isEmpty = false;
    const line = options.json ? JSON.stringify(entry) : lineOf(entry);
    if (!process.stdout.write(`${line}\n`)) await once(process.stdout, "drain").catch(() => undefined);
  };

  const [newest] = readAuditBackwards(directory);
  const lastSeq = newest?.seq ?? 0;
  const usual = options.json || options.since ? Number.POSITIVE_INFINITY : USUAL_LINES;
  const count = options.lines ? countOption("--lines", options.lines) : usual;
  const isWhole = count === Number.POSITIVE_INFINITY && sinceMs === undefined;
  for (const entry of isWhole ? readAudit(directory) : latest(directory, count, sinceMs ?? 0, matches)) {
    if (left.signal.aborted) return 0;
    if (matches(entry) && !(options.follow && entry.seq > lastSeq)) await show(entry);
  }
  // Silence about a misspelt name would pass for a quiet night.
  if (isEmpty && service !== undefined) {
    const known = knownServices(setting);
    if (!known.includes(service)) process.stderr.write(`heal: ${noSuchService(service, known).message}\n`);
  }
  if (!options.follow) return 0;
  for await (const entry of followAudit(directory, lastSeq, left.signal))
    if (matches(entry)) await show(entry);
  return 0;
}

function latest(
  directory: StateDirectory,
  count: number,
  sinceMs: number,
  matches: (entry: AuditEntry) => boolean,
): AuditEntry[] {
  const entries: AuditEntry[] = [];
  for (const entry of readAuditBackwards(directory)) {
    if (entries.length >= count || Date.parse(entry.at) < sinceMs) break;
    if (matches(entry)) entries.push(entry);
  }
  return entries.reverse();
}

function lineOf({ at, kind, service, loop, action, outcome, text }: AuditEntry): string {
  const act = action ? `${action}${outcome ? ` ${outcome}` : ""}: ` : "";
  const time = colors.dim(`${at.slice(0, 19)}Z`);
  return `${time}  ${kind.padEnd(9)}  ${oneLine(`${service ?? loop ?? "host"}: ${act}${text}`, 2000)}`;
}

function verify(directory: StateDirectory, { json, quiet, head }: LogOptions): number {
  const problem = head && headProblem(directory, head);
  const verdict = problem ? ({ ok: false, problem } as const) : verifyAudit(directory);
  if (json) printJson(verdict);
  else if (!verdict.ok) print([`The audit log does not verify: ${verdict.problem}`]);
  else if (!quiet) {
    const head = verdict.head ? ` Its head is ${verdict.head.seq}:${verdict.head.hash}.` : "";
    const torn = verdict.tornTail ? " Its last line was torn by a crash, and the next run mends that." : "";
    print([`The audit log verifies: ${counted(verdict.entries, "entry", "entries")}.${head}${torn}`]);
  }
  return verdict.ok ? 0 : 1;
}

/** Whoever rewrites the whole chain cannot rewrite the messages that have left the host. */
function headProblem(directory: StateDirectory, head: string): string | undefined {
  const [, seq, hash = ""] = /^(\d+):([0-9a-f]{8,64})$/.exec(head) ?? [];
  if (!seq)
    throw new HealError(
      "usage",
      `"${head}" is not an audit head.`,
      "Copy it from a message's last line, like 42:9f86d081884c7d65.",
    );
  for (const entry of readAuditBackwards(directory)) {
    if (entry.seq === Number(seq))
      return entry.hash.startsWith(hash) ? undefined : `entry ${seq} is not the one that the message names.`;
  }
  return `entry ${seq} is not in the log: it was removed, or is older than the log keeps.`;
}
