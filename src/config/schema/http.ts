import { isIPv4, isIPv6 } from "node:net";
import * as z from "zod/mini";
import type { HttpCheck } from "../../model/policy.ts";
import { count, duration, flag, hinted, matching, nonEmptyList, optional, parsed, text } from "./fields.ts";

export const url = parsed(
  (typed) => (/^https?:\/\/[^\s/]\S*$/i.test(typed.trim()) && URL.canParse(typed) ? typed.trim() : undefined),
  "an http:// or https:// URL",
  "Write it in full and without spaces, like `https://shop.example/health`.",
);

const headerName = hinted(
  z.string().check(
    z.regex(/^[\w!#$%&'*+.^`|~-]+$/),
    z.refine((typed) => !/^(content-length|transfer-encoding|keep-alive|upgrade|expect)$/i.test(typed)),
  ),
  "a header name that HTTP can carry and that heal's client does not manage itself",
  "Use letters, digits and `-`. Leave out Content-Length, Transfer-Encoding, Keep-Alive, Upgrade and Expect.",
);

const headerValue = matching(
  /^[\t\x20-\x7e\xa1-\xff]*$/,
  "a header value on one line, in characters that HTTP can carry",
  "Write Latin-1 text without no-break spaces or line breaks, also at the end of a variable.",
);

export const headers = hinted(
  z.record(headerName, headerValue),
  "a block of header names and values",
  'Write it like `headers: { Authorization: "Bearer ${TOKEN}" }`.',
);

function parseAddress(typed: string): HttpCheck["address"] {
  if (isIPv4(typed) || isIPv6(typed)) return { ip: typed };
  const [, v6 = "", v4 = "", digits] = /^(?:\[(.+)\]|([\d.]+))(?::(\d{1,5}))?$/.exec(typed) ?? [];
  if (!isIPv6(v6) && !isIPv4(v4)) return undefined;
  const ip = v6 || v4;
  if (digits === undefined) return { ip };
  const port = Number(digits);
  return port >= 1 && port <= 65_535 ? { ip, port } : undefined;
}

export const address = parsed(
  parseAddress,
  "an IP address, with or without a port",
  'Write it like `127.0.0.1`, `127.0.0.1:8443` or, in quotes, `"[::1]:8443"`.',
);

const STATUS_CURE = "Write it like `200` or `[200, 204]`, or remove the key to accept any 2xx.";
const statusCode = count(100, 599, STATUS_CURE);
const status = hinted(
  z.union([statusCode, nonEmptyList(statusCode, STATUS_CURE)]),
  "a status code or a list of them",
  STATUS_CURE,
);

export const port = count(1, 65_535, "Write the port inside the container, like `3000`.");

const path = parsed(
  (typed) => (/^[^\s]+$/.test(typed) && !typed.includes("://") ? typed.replace(/^\/?/, "/") : undefined),
  "a path without spaces",
  "Write it like `/health`.",
);

const tls = z.strictObject({
  ca: optional(text, "A PEM file with the authority to trust, or with a self-signed certificate."),
  verify: optional(flag, "`false` takes any certificate."),
});

const REDIRECTS_CURE = 'Write it like `[login.example, "*.cdn.example"]`, or `true` for any host.';
const hostName = parsed(
  (typed) => (/^(\*\.)?[^\s/:*@]+$/.test(typed) ? URL.parse(`http://${typed}`)?.hostname : undefined),
  "a host name, without scheme, port or path",
  REDIRECTS_CURE,
);
const redirects = hinted(z.union([flag, z.array(hostName)]), "a list of host names, or true", REDIRECTS_CURE);

export const httpCheck = z.strictObject({
  url: optional(url, "The URL to GET. Redirects within its site are followed."),
  port: optional(port, "In place of `url`: ask each container at its own address, on this port."),
  path: optional(path, "The path to GET on `port`. Default: /."),
  contains: optional(text, "Text that the body must contain."),
  status: optional(status, "The status, or list of them, that passes. Default: any 2xx."),
  headers: optional(headers, "Request headers."),
  timeout: optional(duration(1), "The deadline of one probe. Default: 5s."),
  address: optional(address, "Connect here in place of a name lookup: IP, IP:port or [v6]:port."),
  tls: optional(tls, "Which certificates pass. Default: those of public authorities."),
  redirects: optional(redirects, "The other hosts to which a redirect is followed."),
});
