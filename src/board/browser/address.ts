import { type Range, rangeOf } from "../shapes.ts";
import { el } from "./dom.ts";

/** All that a person has chosen lives in the address, and so survives a reload and can be passed on. */
export function chosen(): URLSearchParams {
  return new URLSearchParams(location.search);
}

export function chosenRange(): Range {
  return rangeOf(chosen().get("range"));
}

export function choose(name: "filter" | "range", value: string): void {
  const query = chosen();
  if (value) query.set(name, value);
  else query.delete(name);
  history.replaceState(null, "", `./${query.size > 0 ? `?${query}` : ""}`);
}

/** Relative, so that it holds under a proxy's sub-path. */
export function serviceLink(service: string): HTMLElement {
  return Object.assign(el("a", "name", service), { href: `./?${new URLSearchParams({ service })}` });
}
