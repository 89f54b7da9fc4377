import { CHECK_TIMEOUT_MS, type DirectCheck, PROTOCOLS } from "./check.ts";
import { HTTP_CHECK, TCP_CHECK } from "./labels.ts";
import { oneLine } from "./text.ts";

type Labels = Record<string, string>;

const MOST_CHECKS_IN_LABEL = 8;
const HTTP_VALUE = /^(?:(https?):\/\/)?(?:(?:localhost|127\.0\.0\.1)?:)?(\d{1,5})(\/[!-~]*)?$/i;
const TCP_VALUE = /^:?(\d{1,5})(?:\/([a-z]+))?$/i;

/** Compose's list form, `- heal="true"`, makes the quotes part of the value. */
function unquoted(value: string): string {
  return value
    .trim()
    .replace(/^(["'])(.*)\1$/s, "$2")
    .trim();
}

/** Unset for a value that says neither yes nor no, and for a label that is not there. */
export function flagOf(value = ""): boolean | undefined {
  if (/^(true|yes|on|1)$/i.test(unquoted(value))) return true;
  return /^(false|no|off|0)$/i.test(unquoted(value)) ? false : undefined;
}

export function unreadLabel(key: string, value: string, expected: string): string {
  return `its label ${key}=${oneLine(value.replace(/\?.*/s, "?…"), 80)} is not understood: write ${expected}`;
}

const CHECK_LABELS = [
  // A path may hold a comma, so only one before the next port separates two checks.
  {
    key: HTTP_CHECK,
    separator: /,?\s+|,(?=:\d)/,
    parse: httpCheckOf,
    expected: "`:PORT/PATH`, like `:3000/health`",
  },
  {
    key: TCP_CHECK,
    separator: /[,\s]+/,
    parse: tcpCheckOf,
    expected: "a port, like `5432` or `5432/postgres`",
  },
];

/** The checks that a container's labels name. They can name no host, since an image can carry labels. */
export function labelChecks(labels: Labels): { checks: DirectCheck[]; problems: string[] } {
  const checks: DirectCheck[] = [];
  const problems: string[] = [];
  for (const { key, separator, parse, expected } of CHECK_LABELS) {
    const value = labels[key];
    // An empty value is the only way to switch off an image's label.
    if (!value) continue;
    const entries = unquoted(value).split(separator, MOST_CHECKS_IN_LABEL + 1);
    const found = entries.flatMap((entry) => parse(entry) ?? []);
    if (found.length < entries.length) problems.push(unreadLabel(key, value, expected));
    else if (found.length > MOST_CHECKS_IN_LABEL)
      problems.push(unreadLabel(key, value, `at most ${MOST_CHECKS_IN_LABEL} checks`));
    else checks.push(...found.map((check) => ({ ...check, labelled: true })));
  }
  return { checks, problems };
}

function httpCheckOf(entry: string): DirectCheck | undefined {
  const [, scheme, digits, path = "/"] = HTTP_VALUE.exec(entry) ?? [];
  const port = portOf(digits);
  const tls = scheme?.toLowerCase() === "https" ? { verify: false } : undefined;
  return port ? { kind: "http", port, path, headers: {}, timeoutMs: CHECK_TIMEOUT_MS, tls } : undefined;
}

function tcpCheckOf(entry: string): DirectCheck | undefined {
  const [, digits, protocol = "tcp"] = TCP_VALUE.exec(entry.toLowerCase()) ?? [];
  const port = portOf(digits);
  const speaks = PROTOCOLS.find((each) => each === protocol);
  return port && (speaks || protocol === "tcp")
    ? { kind: "tcp", port, speaks, timeoutMs: CHECK_TIMEOUT_MS }
    : undefined;
}

function portOf(digits: string | undefined): number | undefined {
  return Number(digits) >= 1 && Number(digits) <= 65_535 ? Number(digits) : undefined;
}
