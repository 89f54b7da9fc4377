import { realName, selects } from "../../incident/selection.ts";
import type { ContainerSummary } from "../../model/container.ts";
import type { Selector } from "../../model/policy.ts";

/** A commit, a time, a release number or a colour, and whatever follows it. A short number is a replica's. */
const VERSION = /[-_.]((?=[a-f]*\d)[0-9a-f]{7,}|v\d+|\d+\.\d+|\d{4,}|blue|green|latest)([-_.].*)?$/;
const NAMING_KEY = /(^|[._-])(service|app|application|name|role|component)$/i;

export function withoutVersion(name: string): string {
  return name.replace(VERSION, "");
}

/** A label that names the service and no release of it: on all its containers, old ones too, and on no other. */
export function lastingLabel(container: ContainerSummary, listed: ContainerSummary[]): Selector | undefined {
  const stem = withoutVersion(realName(container));
  const isRelease = (other: ContainerSummary): boolean => withoutVersion(realName(other)) === stem;
  // `role=web` is more likely than `service=shop` to be on the next application too.
  const rank = (key: string, value: string): number =>
    value === stem ? 0 : /role|component/i.test(key) ? 2 : 1;
  return Object.entries(container.labels)
    .filter(([key, value]) => /^[\w./-]+$/.test(key) && /^[\w.-]+$/.test(value))
    .filter(([key, value]) => value === stem || (NAMING_KEY.test(key) && withoutVersion(value) === value))
    .sort((a, b) => rank(...a) - rank(...b))
    .map(([key, value]): Selector => ({ kind: "label", key, value }))
    .find((selector) => listed.every((other) => selects(selector, other) === isRelease(other)));
}
