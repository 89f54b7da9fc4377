import type { Alias, Document, ParsedNode, YAMLMap } from "yaml";
import { isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, parseDocument } from "yaml";
import { invalidPolicy, quoteName, suggest } from "./problems.ts";
import { NO_BREAK_SPACE, syntaxProblem } from "./syntax.ts";

/** YAML with its aliases and merges resolved. Every scalar is the text that was typed. */
export type Tree = { line: number; weight: number } & (
  | { kind: "text"; text: string; isNull: boolean }
  | { kind: "list"; items: Tree[] }
  | { kind: "map"; entries: Map<string, Entry> }
);

export interface Entry {
  /** The key's line. After an alias, the value's line is the anchor's. */
  line: number;
  value: Tree;
}

/** Roughly the number of values once every alias is written out. */
const MAX_WEIGHT = 500_000;
const CHARACTERS_PER_WEIGHT = 64;
/** The parser takes some 500 bytes for each. A policy of 1,000 services has about 50,000. */
const MAX_TOKENS = 250_000;
const MAX_DEPTH = 64;
const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|timestamp|map|seq|merge)$/;

export function parseTree(file: string, source: string): Tree {
  // YAML counts a lone CR as a line break, but the parser does not.
  const text = source.replace(/\r\n?/g, "\n");
  checkSize(file, text);
  const lines = new LineCounter();
  const document = parseYaml(text, lines);
  // Later syntax errors are mostly echoes of the first.
  const [error] = document.errors;
  if (error) {
    const { line } = lines.linePos(Math.min(error.pos[0], Math.max(0, text.trimEnd().length - 1)));
    throw invalidPolicy(file, [syntaxProblem(error.code, line, text.split("\n")[line - 1] ?? "")]);
  }
  return new TreeBuilder(file, lines).build(document.contents, 1, 0);
}

/** The lexer keeps nothing, so it can refuse what would cost the parser a gigabyte. */
function checkSize(file: string, text: string): void {
  // A character gives two tokens at most.
  if (2 * text.length < MAX_TOKENS) return;
  let [count, depth] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    if (token === "[" || token === "{") depth++;
    if (token === "]" || token === "}") depth--;
    if (depth > MAX_DEPTH) throw invalidPolicy(file, [syntaxProblem("RESOURCE_EXHAUSTION", 1, "")]);
    if (++count <= MAX_TOKENS) continue;
    const cause = `the policy has more than ${MAX_TOKENS} words, signs and spaces.`;
    const cure =
      "Check that this is the right file. `defaults` and anchors shorten a policy that repeats itself.";
    throw invalidPolicy(file, [{ line: 1, cause, cure }]);
  }
}

function parseYaml(text: string, lineCounter: LineCounter): Document.Parsed {
  // The parser's own search for duplicate keys is quadratic.
  const options = { schema: "failsafe", lineCounter, prettyErrors: false, uniqueKeys: false };
  // A file that is not YAML has an error in every token, and each would keep its stack.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return parseDocument(text, { ...options, resolveKnownTags: false, merge: false });
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Shares what an alias names and only adds up its weight, so a runaway is seen before it costs anything. */
class TreeBuilder {
  private readonly anchors = new Map<string, Tree | "open">();
  private mergedKeys = 0;

  constructor(
    private readonly file: string,
    private readonly lines: LineCounter,
  ) {}

  build(node: ParsedNode | null, parentLine: number, depth: number): Tree {
    if (node === null) return { kind: "text", text: "", isNull: true, line: parentLine, weight: 1 };
    const { line } = this.lines.linePos(node.range[0]);
    if (isAlias(node)) return this.follow(node, line);
    if (depth > MAX_DEPTH) {
      this.refuse(line, "the policy is nested too deeply.", "Check that this is the right file.");
    }
    if (node.tag && !STANDARD_TAG.test(node.tag)) {
      this.refuse(line, "heal does not read YAML tags.", "Quote a value that starts with `!`.");
    }
    if (node.anchor) this.anchors.set(node.anchor, "open");
    let tree: Tree;
    if (isMap(node)) {
      const entries = this.entriesOf(node, line, depth);
      tree = { kind: "map", entries, line, weight: weigh([...entries.values()].map(({ value }) => value)) };
      for (const key of entries.keys()) tree.weight += key.length / CHARACTERS_PER_WEIGHT;
    } else if (isSeq(node)) {
      const items = node.items.map((item) => this.build(item, line, depth + 1));
      tree = { kind: "list", items, line, weight: weigh(items) };
    } else {
      const text = node.source;
      if (node.type === "PLAIN" && /^(?:-|[\w-]+:)?\u00a0|\u00a0$/.test(text)) {
        this.refuse(line, NO_BREAK_SPACE.cause, NO_BREAK_SPACE.cure);
      }
      const isNull = node.type === "PLAIN" && /^(|~|null|Null|NULL)$/.test(text);
      tree = { kind: "text", text, isNull, line, weight: 1 + text.length / CHARACTERS_PER_WEIGHT };
    }
    this.checkWeight(tree.weight, line);
    if (node.anchor) this.anchors.set(node.anchor, tree);
    return tree;
  }

  private follow(alias: Alias, line: number): Tree {
    const target = this.anchors.get(alias.source);
    if (target === "open") {
      this.refuse(line, "this alias is inside the anchor that it names.", "Move it out of that block.");
    }
    // The name is withheld: it may be a password that starts with an asterisk.
    const cure = "Define the anchor above its first use, or quote a value that starts with `*`.";
    return (
      target ??
      this.refuse(line, "this alias names no anchor.", suggest(alias.source, [...this.anchors.keys()], cure))
    );
  }

  private entriesOf(node: YAMLMap.Parsed, mapLine: number, depth: number): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    const ownLines = new Map<string, number>();
    for (const pair of node.items) {
      const key = this.build(pair.key, mapLine, depth + 1);
      if (key.kind !== "text") {
        this.refuse(key.line, "a key must be plain text.", "Quote a value that starts with `{` or `[`.");
      }
      const first = ownLines.get(key.text);
      if (first !== undefined) {
        const cure = key.text === "<<" ? "Merge several anchors as `<<: [*a, *b]`." : "Keep one of the two.";
        const name = key.text === "<<" ? "`<<`" : quoteName(key.text);
        this.refuse(key.line, `duplicate key ${name}, first set on line ${first}.`, cure);
      }
      ownLines.set(key.text, key.line);
      const value = this.build(pair.value, key.line, depth + 1);
      const isMerge = key.text === "<<" && isScalar(pair.key) && pair.key.type === "PLAIN";
      if (isMerge) this.merge(entries, value, key.line);
      else entries.set(key.text, { line: key.line, value });
    }
    return entries;
  }

  /** A block's own keys win over merged ones, and an earlier anchor over a later one. */
  private merge(into: Map<string, Entry>, value: Tree, line: number): void {
    for (const source of value.kind === "list" ? value.items : [value]) {
      if (source.kind !== "map") {
        this.refuse(line, "`<<` can only merge blocks of keys.", "Write `<<: *name` or `<<: [*a, *b]`.");
      }
      this.mergedKeys += source.entries.size;
      this.checkWeight(this.mergedKeys, line);
      for (const [key, entry] of source.entries) if (!into.has(key)) into.set(key, entry);
    }
  }

  private checkWeight(weight: number, line: number): void {
    if (weight <= MAX_WEIGHT) return;
    this.refuse(
      line,
      `aliases expand to more than ${MAX_WEIGHT} values.`,
      "Use fewer aliases of blocks that hold aliases themselves.",
    );
  }

  private refuse(line: number, cause: string, cure: string): never {
    throw invalidPolicy(this.file, [{ line, cause, cure }]);
  }
}

function weigh(children: Tree[]): number {
  return children.reduce((sum, child) => sum + child.weight, 1);
}
