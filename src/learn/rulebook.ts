import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { conflicts, isSuspended } from "../incident/rules.ts";
import { messageOf } from "../model/error.ts";
import type { Policy } from "../model/policy.ts";
import type { Rule } from "../model/rule.ts";
import type { State } from "../model/state.ts";
import type { StateDirectory } from "../store/directory.ts";
import { parseRule } from "./rule-file.ts";
import { keyFingerprint, type Signed, signerOf } from "./signature.ts";

export interface RuleOnFile {
  file: string;
  /** Also set for a rule that is not to be followed. */
  rule?: Rule;
  /** Why it is ignored. */
  problem?: string;
}

const MAX_BYTES = 64 * 1024;

/** The signed rules. Each file is checked again only when it or its signature has changed. */
export class Rulebook {
  readonly folder: string;
  private readonly checked = new Map<string, { content: string; verdict: RuleOnFile }>();

  constructor(
    private readonly policy: Policy,
    directory: StateDirectory,
  ) {
    this.folder = policy.rules.folder ?? directory.path("rules");
  }

  /** The rules that loops may follow. */
  active(state: State): Rule[] {
    return followable(this.all(state), state);
  }

  all(state: State): RuleOnFile[] {
    const found = this.files().map((each): RuleOnFile => {
      const { rule, problem } = each;
      const revoked = rule && !problem && rule.version <= (state.rules[rule.id]?.revokedThrough ?? 0);
      return revoked ? { ...each, problem: "it has been revoked" } : each;
    });
    const trusted = followable(found, state);
    return found.map((each) => {
      const { rule } = each;
      const rival = rule && trusted.includes(rule) && trusted.find((other) => conflicts(rule, other));
      return rival ? { ...each, problem: `it conflicts with the rule ${rival.id}` } : each;
    });
  }

  fileOf(id: string): string {
    return join(this.folder, `${id}.yml`);
  }

  trusts(signer: string): boolean {
    return this.policy.rules.signers.some((key) => keyFingerprint(key) === signer);
  }

  private files(): RuleOnFile[] {
    try {
      const names = existsSync(this.folder)
        ? readdirSync(this.folder).filter((name) => /\.ya?ml$/.test(name))
        : [];
      return names.sort().map((name) => this.check(join(this.folder, name)));
    } catch (error) {
      return [{ file: this.folder, problem: `it cannot be read: ${messageOf(error)}` }];
    }
  }

  private check(file: string): RuleOnFile {
    try {
      const stats = statSync(file);
      if (!stats.isFile() || stats.size > MAX_BYTES)
        return { file, problem: "it is not a file of at most 64 kB" };
      const text = readFileSync(file, "utf8");
      if (!existsSync(`${file}.sig`)) return this.judge(file, text, { problem: "it is not signed" });
      const content = `${text}\0${readFileSync(`${file}.sig`, "utf8")}`;
      const known = this.checked.get(file);
      if (known?.content === content) return known.verdict;
      const signed = signerOf(text, `${file}.sig`);
      const verdict = this.judge(file, text, signed);
      if ("signer" in signed || !signed.unchecked) this.checked.set(file, { content, verdict });
      return verdict;
    } catch (error) {
      return { file, problem: `it cannot be read: ${messageOf(error)}` };
    }
  }

  private judge(file: string, text: string, signed: Signed): RuleOnFile {
    const { rule, problem } = parseRule(text);
    if ("problem" in signed) return { file, rule, problem: signed.problem };
    if (!this.trusts(signed.signer))
      return { file, rule, problem: `its key, ${signed.signer}, is not among the policy's rules.signers` };
    if (!rule) return { file, problem };
    return file === this.fileOf(rule.id)
      ? { file, rule }
      : { file, rule, problem: `its file must be named ${rule.id}.yml` };
  }
}

function followable(files: RuleOnFile[], state: State): Rule[] {
  return files.flatMap(({ rule, problem }) =>
    rule && !problem && !isSuspended(state.rules[rule.id]) ? [rule] : [],
  );
}
