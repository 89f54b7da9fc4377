import { readFileSync } from "node:fs";
import { HealError, messageOf } from "../model/error.ts";

export interface Asset {
  type: string;
  body: Buffer;
}

const FILES = [
  ["/", "index.html", "text/html; charset=utf-8"],
  ["/board.js", "board.js", "text/javascript; charset=utf-8"],
  ["/board.css", "board.css", "text/css; charset=utf-8"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

/** By path. The build puts them in a folder beside the bundle. */
export function loadAssets(): Map<string, Asset> {
  try {
    return new Map(
      FILES.map(([path, file, type]) => [
        path,
        { type, body: readFileSync(new URL(`board/${file}`, import.meta.url)) },
      ]),
    );
  } catch (error) {
    throw new HealError(
      "usage",
      `The board's page is missing from this installation: ${messageOf(error)}.`,
      "Install heal again, with all of its dist/ folder.",
    );
  }
}
