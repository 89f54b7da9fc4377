import { type Finding, judge } from "../../../../src/checks/page/judgement.ts";
import type { Exchange, Observation, PageError, Subject } from "../../../../src/checks/page/observation.ts";
import type { Piece, Place } from "../../../../src/checks/page/script.ts";
import { traitsOf } from "../../../../src/checks/page/traits.ts";
import type { PageBaseline } from "../../../../src/model/page.ts";
import { checkOf } from "../../../fixtures/pages/site.ts";

export const HOME = "https://shop.example/";
const scrub = (text: string) => text;

/** A line of text, or one with the places that it is in. */
export type Text = string | [string, ...Place[]] | Partial<Piece>;

export const HEADER: Text[] = [
  ["Garden shop", "landmark"],
  ["Basket", "landmark", "control"],
];
export const CONTENT: Text[] = ["Rakes and spades", "Seeds for the spring", "Delivered on Fridays"];
export const SHOP = [...HEADER, ...CONTENT];

/** What a browser would see of a page at rest. */
export function seen(texts: Text[], rest: Partial<Observation> = {}): Observation {
  const pieces = texts.map((each, block): Piece => {
    const [text, ...places] = typeof each === "string" ? [each] : Array.isArray(each) ? each : [""];
    const own = typeof each === "string" || Array.isArray(each) ? {} : each;
    const box = { x: 0, y: 20 * block, width: 100, height: 20 };
    return { kind: "text", text, places, block, box, covered: false, spinning: false, ...own };
  });
  const needed = (rest.requests ?? []).filter(({ kind }) => kind !== "data").map(({ url }) => url);
  return {
    ...{ homes: [HOME], status: 200, requests: [], errors: [], title: "Shop", contentType: "text/html" },
    ...{ parsed: true, busy: false, scheduled: false, overdue: false, missing: [], masks: [], refused: [] },
    ...{ pieces, shown: pieces, needed, ...rest },
  };
}

function exchange(kind: Exchange["kind"]) {
  return (path: string, outcome: number | Partial<Exchange> = 200): Exchange => ({
    ...{ url: new URL(path, HOME).href, method: "GET", kind, state: "done", ms: 20 },
    ...(typeof outcome === "number" ? { status: outcome } : outcome),
  });
}
export const [data, script, sheet] = [exchange("data"), exchange("script"), exchange("stylesheet")];
export const OPEN = { state: "open", ms: 3000 } as const;

export function thrown(text: string, source = "/app.js", caught = false): PageError {
  return { text, sources: [new URL(source, HOME).href], caught };
}

export function subjectOf(before?: Observation | PageBaseline, ignore: string[] = []): Subject {
  const check = checkOf(HOME, { ignore });
  if (!before || !("pieces" in before)) return { check, scrub, baseline: before };
  const { errors = [] } = judge({ check, scrub }, before);
  return { check, scrub, baseline: { errors, traits: traitsOf(before, scrub) } };
}

export function judged(
  before: Observation | PageBaseline | undefined,
  now: Observation,
  ignore?: string[],
): Finding {
  return judge(subjectOf(before, ignore), now);
}

export function said(finding: Finding): string {
  return `${finding.verdict}: ${finding.found}`;
}
