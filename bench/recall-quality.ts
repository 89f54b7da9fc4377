import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { Indexer } from "../src/learn/recall/indexer.ts";
import { rankByKeyword } from "../src/learn/recall/keywords.ts";
import { queryOf } from "../src/learn/recall/query.ts";
import { indexRunbooks } from "../src/learn/recall/runbook-source.ts";
import { type Figure, figure } from "./figure.ts";

const FIRST = 3;

/**
 * How often a question finds a right runbook by keyword. The runbooks are in FOLDER/pages, and the questions in
 * FOLDER/questions.tsv and recall-questions.tsv: the right runbooks' names joined by `|`, a tab, and the question.
 */
export function benchRecallQuality(folder: string): Figure[] {
  const runbooks = indexRunbooks(resolve(folder, "pages"), [], new Indexer(String));
  const entries = runbooks.flatMap((runbook) => runbook.entries);
  const isAnswered = (line: string): boolean => {
    const [right = "", question = ""] = line.split("\t");
    const hits = rankByKeyword(entries, queryOf(question)).slice(0, FIRST);
    return hits.some(({ entry }) => right.split("|").includes(basename(entry.id).replace(/\.\w+#\d+$/, "")));
  };
  const linesOf = (path: string): string[] => readFileSync(path, "utf8").trim().split("\n");
  const own = linesOf("bench/recall-questions.tsv");
  const sets = {
    "the folder's questions": linesOf(join(folder, "questions.tsv")),
    "the project's, tuned on": own.filter((_, index) => index % 2 === 0),
    "the project's, held out": own.filter((_, index) => index % 2 === 1),
  };
  return Object.entries(sets).map(([name, lines]) =>
    figure(
      `Right runbook in the first ${FIRST}: ${name}`,
      lines.filter(isAnswered).length,
      `of ${lines.length}`,
    ),
  );
}
