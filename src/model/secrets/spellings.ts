import { unescape as percentDecode, escape as percentEncode } from "node:querystring";
import { LONG_SECRET, SHORTEST_SECRET } from "./words.ts";

const HTML: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

const hexOf = (character: string): string => character.charCodeAt(0).toString(16);

/** The ways in which a program may print a value. */
export function spellingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const escaped = /^[\w.-]*$/.test(value) ? [] : escapedForms(bytes.toString());
  const encoded = [...base64Forms(bytes), bytes.toString("hex")].filter(
    ({ length }) => length >= LONG_SECRET,
  );
  return [...new Set([value, ...escaped, ...encoded])].filter(({ length }) => length >= SHORTEST_SECRET);
}

function escapedForms(value: string): string[] {
  const inUrl = percentEncode(value);
  const strict = inUrl.replace(/[!'()*]/g, (sign) => `%${hexOf(sign).toUpperCase()}`);
  const inForm = new URLSearchParams({ "": value }).toString().slice(1);
  const inUrls = [inUrl, strict, strict.replaceAll("%2F", "/"), inForm, encodeURI(value)];
  const inJson = JSON.stringify(value).slice(1, -1);
  const asUnicode = (sign: string): string => `\\u${hexOf(sign).padStart(4, "0")}`;
  return [
    value.trim(),
    percentDecode(value),
    ...inUrls,
    ...inUrls.map((form) => form.replace(/%../g, (code) => code.toLowerCase())),
    inJson,
    // As PHP, Go and Python write JSON.
    inJson.replaceAll("/", "\\/"),
    inJson.replace(/[<>&]/g, asUnicode),
    inJson.replace(/[^ -~]/g, asUnicode),
    value.replace(/[&<>"']/g, (sign) => HTML[sign] ?? sign),
  ];
}

/** Inside a longer text, such as `user:password`, a value starts at any of three places in a base64 group. */
function base64Forms(bytes: Buffer): string[] {
  const inside = [0, 1, 2].map((before) =>
    Buffer.concat([Buffer.alloc(before), bytes])
      .toString("base64")
      .slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
  );
  return [bytes.toString("base64"), ...inside].flatMap((form) => [
    form,
    form.replaceAll("+", "-").replaceAll("/", "_"),
  ]);
}
