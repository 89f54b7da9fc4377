import type { PageBaseline, PageCheck } from "../../model/page.ts";
import type { Scrub } from "../../model/secrets.ts";
import type { Piece, Survey } from "./script.ts";

/** One request of the page, and what has become of it. */
export interface Exchange {
  url: string;
  method: string;
  /** `data` is what a script asks for, a websocket, or a frame. */
  kind: "script" | "stylesheet" | "data" | "font" | "other";
  state: "open" | "done" | "aborted";
  status?: number;
  /** Chromium's code for why it did not load. */
  failure?: string;
  /** Set where a good status hides a body that may be of no use. */
  body?: "html" | "empty";
  /** How long it was open, or has been. */
  ms: number;
}

export interface PageError {
  text: string;
  /** The URLs of the scripts on its stack. */
  sources: string[];
  /** The page caught it and wrote it to the console, as frameworks do with a component that crashes. */
  caught: boolean;
}

/** What the page's present document has loaded and thrown. */
export interface Traffic {
  /** The URL that was opened, and where it led on the same site. */
  homes: string[];
  status: number;
  /** Chromium's code for why the document did not load. */
  failure?: string;
  /** Whether its HTML has closing tags, once it has all come. */
  closed?: boolean;
  /** The URLs in its HTML's own script tags, as opposed to those that other scripts add. */
  written?: string[];
  requests: Exchange[];
  errors: PageError[];
}

/** All that the browser saw at one moment. It is plain data, so the judgement needs no browser. */
export interface Observation extends Traffic, Survey {
  /** The pieces that a person would see. */
  shown: Piece[];
  /** The share of pixels that differ from the known-good picture, once one was taken. */
  drift?: number;
  /** The take's time is up. */
  overdue: boolean;
}

export interface Subject {
  check: PageCheck;
  baseline?: PageBaseline;
  scrub: Scrub;
  /** What the earlier takes of this check saw. */
  earlier?: Observation[];
}

export function isCode({ kind }: Pick<Exchange, "kind">): boolean {
  return kind === "script" || kind === "stylesheet";
}

/** Whether the policy's `ignore` names a part of one of these. `*` stands for any text. */
export function isIgnored({ ignore = [] }: PageCheck, ...texts: string[]): boolean {
  const holds = (text: string, pattern: string): boolean => {
    let from = 0;
    return pattern.split("*").every((part) => {
      const at = text.indexOf(part, from);
      from = at + part.length;
      return at >= 0;
    });
  };
  return ignore.some((pattern) => texts.some((text) => holds(text, pattern)));
}
