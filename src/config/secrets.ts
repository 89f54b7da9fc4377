import { unescape as percentDecode } from "node:querystring";
import type { Channel } from "../model/channel.ts";
import type { Policy, Secret } from "../model/policy.ts";
import { tokensInPath, valuesIn } from "../model/secrets/values.ts";
import { isWordLike, LONG_SECRET, SHORTEST_SECRET } from "../model/secrets/words.ts";
import { MASK } from "../model/secrets.ts";
import { requestsOf } from "./build-signals.ts";

/** The secrets that a policy holds or has read from variables, longest first. */
export function collectSecrets(
  { services, notify, jobs, recall }: Pick<Policy, "services" | "notify" | "jobs" | "recall">,
  variables: Map<string, string>,
): Secret[] {
  const models = [jobs?.secondOpinion, recall?.embeddings];
  const requests = services.flatMap((service) => [...service.http, ...service.pages, ...requestsOf(service)]);
  const written = [
    ...models.flatMap((model) => (model ? [...urlSecrets(model.url), model.apiKey ?? ""] : [])),
    ...notify.flatMap(channelSecrets),
    ...services
      .flatMap(({ direct }) => direct)
      .flatMap((check) =>
        check.kind === "http"
          ? [...urlSecrets(`http://localhost${check.path}`), ...headerSecrets(check.headers)]
          : [],
      ),
    ...requests.flatMap(({ url, headers }) => [...urlSecrets(url), ...headerSecrets(headers)]),
  ];
  const masks = new Map(written.filter(Boolean).map((value) => [value, MASK]));
  for (const [name, value] of variables) {
    // What was kept out of the file is likely to be a secret, whatever its name.
    for (const each of [...valuesIn(name, value), ...[value].filter(isLong)]) masks.set(each, `\${${name}}`);
  }
  return [...masks].map(([value, mask]) => ({ value, mask })).sort((a, b) => b.value.length - a.value.length);
}

function channelSecrets(channel: Channel): string[] {
  const keys = ["token" in channel && channel.token, "routingKey" in channel && channel.routingKey];
  return [
    ...(channel.url ? [...channelUrlSecrets(channel.url), ...urlSecrets(channel.url)] : []),
    ...("headers" in channel ? headerSecrets(channel.headers) : []),
    ...keys.flatMap((key) => key || []),
    ...(channel.type === "apprise" ? (channel.urls ?? []).flatMap(appriseUrlSecrets) : []),
  ];
}

/** These keep their tokens in any position, and many are not valid URLs. */
function appriseUrlSecrets(url: string): string[] {
  const parts = url.split(/[/:@?&=,\s]/).filter((part) => !isWordLike(part));
  return [url, ...parts.flatMap(withDecoded).filter(isLong)];
}

/** Whoever knows a channel's URL can post to it. */
function channelUrlSecrets(url: string): string[] {
  const { href, pathname, search } = new URL(url);
  return [url, href, ...withDecoded(pathname + search).filter(isLong), ...tokensInPath(pathname)];
}

function urlSecrets(url: string): string[] {
  const { username, password, search, searchParams } = new URL(url);
  const typedValues = search
    .slice(1)
    .split("&")
    .map((pair) => pair.slice(pair.indexOf("=") + 1));
  const values = [...typedValues, ...searchParams.values()].flatMap(withDecoded).filter(isLong);
  if (password === "") return [...values, ...withDecoded(username).filter(isLong)];
  return [
    ...values,
    ...withDecoded(password.length >= SHORTEST_SECRET ? password : `${username}:${password}`),
  ];
}

function headerSecrets(headers: Record<string, string>): string[] {
  return Object.entries(headers).flatMap(([name, value]) => [
    ...[value].filter(isLong),
    ...valuesIn(name, value),
    ...valuesIn("", `${name}: ${value}`),
    ...valuesIn("", `authorization: ${value}`),
  ]);
}

function withDecoded(part: string): string[] {
  return [part, percentDecode(part)];
}

function isLong(value: string): boolean {
  return value.length >= LONG_SECRET;
}
