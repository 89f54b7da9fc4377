import type { ServiceStatus } from "../incident/status.ts";

/** Whether an item of the page stays: it belongs to `service`, if to any, and shows `texts`. */
export type Filter = (service: string | undefined, ...texts: (string | undefined)[]) => boolean;

export interface Query {
  /** The service whose page this is. */
  service?: string;
  filter: string;
  /** Without the token, a filter must not tell what a text holds. */
  searchesText: boolean;
}

/** A word that names services, by a part of their name or by their state, keeps what is theirs. Any other is sought in the text. */
export function filterOf({ service: only, filter, searchesText }: Query, services: ServiceStatus[]): Filter {
  const wanted = filter.trim().toLowerCase();
  const holds = (text: string | undefined): boolean => text?.toLowerCase().includes(wanted) ?? false;
  const inText = (texts: (string | undefined)[]): boolean =>
    wanted === "" || (searchesText && texts.some(holds));
  if (only !== undefined) return (service, ...texts) => service === only && inText(texts);
  const named = new Set(
    services.filter(({ name, state }) => state === wanted || holds(name)).map(({ name }) => name),
  );
  if (wanted === "" || named.size === 0) return (service, ...texts) => inText([service, ...texts]);
  return (service, ...texts) => (service === undefined ? inText(texts) : named.has(service));
}
