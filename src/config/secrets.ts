import { unescape as percentDecode } from "node:querystring";
import type { Channel } from "../model/channel.ts";
import type { Policy, Secret } from "../model/policy.ts";
import { requestsOf } from "./build-signals.ts";

const SECRET_NAME = /secret|token|pass|pw|key|auth|credential|hook|(^|_)pin($|_)/i;
// Masking shorter values would garble ordinary words and numbers.
const LONG = 8;
const SHORT = 4;

/** Longest first, so that a secret is masked before any secret inside it. */
export function collectSecrets(
  { services, notify, jobs, recall }: Pick<Policy, "services" | "notify" | "jobs" | "recall">,
  variables: Map<string, string>,
): Secret[] {
  const models = [jobs?.secondOpinion, recall?.embeddings];
  const requests = services.flatMap((service) => [...service.http, ...service.pages, ...requestsOf(service)]);
  const written = [
    ...models.flatMap((model) => (model ? [...urlSecrets(model.url), ...spellings(model.apiKey ?? "")] : [])),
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
  const masks = new Map(written.map((value) => [value, "[secret]"]));
  for (const [name, value] of variables) {
    if (value.length < (SECRET_NAME.test(name) ? SHORT : LONG)) continue;
    for (const form of spellings(value)) masks.set(form, `\${${name}}`);
  }
  return [...masks].map(([value, mask]) => ({ value, mask })).sort((a, b) => b.value.length - a.value.length);
}

function spellings(value: string): string[] {
  const inForm = new URLSearchParams({ "": value }).toString().slice(1);
  const forms = [value, value.trim(), encodeURIComponent(value), encodeURI(value), inForm];
  return forms.filter((form) => form.length >= SHORT);
}

function channelSecrets(channel: Channel): string[] {
  const keys = ["token" in channel && channel.token, "routingKey" in channel && channel.routingKey];
  return [
    ...(channel.url ? [...channelUrlSecrets(channel.url), ...urlSecrets(channel.url)] : []),
    ...("headers" in channel ? headerSecrets(channel.headers) : []),
    ...keys.flatMap((key) => (key ? spellings(key) : [])),
    ...(channel.type === "apprise" ? (channel.urls ?? []).flatMap(appriseUrlSecrets) : []),
  ];
}

/** These keep their tokens in any position, and many are not valid URLs. */
function appriseUrlSecrets(url: string): string[] {
  const parts = url.split(/[/:@?&=,\s]/).filter((part) => !/^[a-z]{1,11}$/.test(part));
  return [url, ...parts.flatMap(withDecoded).filter(isLong)];
}

/** Whoever knows a channel's URL can post to it. */
function channelUrlSecrets(url: string): string[] {
  const { href, pathname, search } = new URL(url);
  // Slack's `services` and Discord's `webhooks` are words that heal must still be able to print.
  const parts = pathname.split("/").filter((part) => !/^[a-z]{1,11}$/.test(part));
  return [url, href, ...[pathname + search, ...parts].flatMap(withDecoded).filter(isLong)];
}

function urlSecrets(url: string): string[] {
  const { username, password, search, searchParams } = new URL(url);
  const typedValues = search
    .slice(1)
    .split("&")
    .map((pair) => pair.slice(pair.indexOf("=") + 1));
  const values = [...typedValues, ...searchParams.values()].flatMap(withDecoded).filter(isLong);
  if (password === "") return [...values, ...withDecoded(username).filter(isLong)];
  return [...values, ...withDecoded(password.length >= SHORT ? password : `${username}:${password}`)];
}

function headerSecrets(headers: Record<string, string>): string[] {
  return Object.values(headers).flatMap((value) => {
    const token = /^(?:Bearer|Basic|Token) +(\S+)/i.exec(value)?.[1] ?? "";
    return [...(isLong(value) ? [value] : []), ...(token.length >= SHORT ? [token] : [])];
  });
}

function withDecoded(part: string): string[] {
  return [part, percentDecode(part)];
}

function isLong(value: string): boolean {
  return value.length >= LONG;
}
