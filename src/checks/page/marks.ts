import { fingerprint } from "../../model/fingerprint.ts";
import { isAtHome, nameOf } from "./address.ts";
import type { Exchange } from "./observation.ts";

/** A bundler's content hash at the end of a file's name: `main.3f9a1c2b.js`, `index-BqXz_kPw.css`. */
export const CONTENT_HASH =
  /(?<=\w[.-])(?:(?=[a-f]*\d)[\da-f]{6,}|(?=[\w-]{0,6}[\w-][A-Z])[\w-]{8})(?=(?:\.(?:chunk|bundle|min))?\.(?:m?js|css|json)$)/;
/** A part of a path that is a number, a version or an id. */
const ID = /(?<=\/)(?:\d[\w.-]*|(?=[^/]*\d)[\w-]{8,})(?=\/|$)|(?<=[@-])v?\d+(?:\.\d+)+/g;
const LONGEST_PATH = 500;

/** What is stored in place of a text. */
export function markOf(text: string): string {
  return fingerprint(text, 8);
}

/** The same for a line whose numbers have changed. */
export function lineMark(text: string): string {
  return markOf(text.replace(/\d+/g, "#"));
}

/** The same for one request in every release, and at every address of the page. */
export function requestKey({ url, method, body }: Exchange, homes: string[]): string {
  const { origin, pathname } = new URL(url);
  const path = pathname.slice(0, LONGEST_PATH).replace(CONTENT_HASH, "#").replace(ID, "#");
  return markOf(`${method} ${isAtHome(url, homes) ? "" : origin}${path} ${body ?? ""}`);
}

/** For a request that is still open. A stream that has begun is not the same as one that gets no answer. */
export function openKey(request: Exchange, homes: string[]): string {
  return requestKey(request.status ? { ...request, method: "STREAM" } : request, homes);
}

/** A file's key whatever it was answered with, and a mark of its very name. */
export function fileKeys(file: Exchange, homes: string[]): [key: string, name: string] {
  return [requestKey({ ...file, body: undefined }, homes), markOf(nameOf(file.url, homes))];
}
