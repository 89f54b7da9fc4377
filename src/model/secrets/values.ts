// The secrets that a program was handed in its variables and its command, and so may print.
import { unescape as percentDecode } from "node:querystring";
import { isCount, isSecretName } from "./names.ts";
import { findShapes } from "./shapes.ts";
import { isWordLike, LONG_SECRET, SHORTEST_SECRET } from "./words.ts";

/** A file's path or another variable's name says where a secret is, and is none itself. */
const REFERENCE = /^\.?(?:\/[a-z\d_.-]+){2,}$|^\$\{?[A-Z_][A-Z\d_]*\}?$|^-----(?:BEGIN|END) [A-Z ]+-----$/;
/** The shell's directories only look like passwords. */
const DIRECTORY = /^(?:OLD)?PWD=\//;
/** These name things that logs speak of all the time. */
const PUBLIC_NAME = /(?:^|_|^PG)(?:USER|USERNAME|DB|DATABASE|NAME|HOST)$/i;
const BARE_LOGIN = /^(?!mailto:)[\w.-]+:(?!\/\/)(\S+)@(?!sha256:)[\w.-]+(?:\/\S*)?$/;
/** Oracle's user/password@alias. An image's `app/web@sha256:…` has a colon. */
const ORACLE_LOGIN = /^\w+\/([^\s/@]+)@[a-z][\w.]*$/i;
const TOKEN_AS_USER = /:\/\/([^\s/:@]{16,200})@/;
/** Programs whose short option takes a password. */
const PASSWORD_OPTIONS: [program: RegExp, option: string][] = [
  [/(?:^|\/)(?:redis|valkey|keydb)-cli$/, "-a"],
  [/(?:^|\/)(?:mongo\w*|sshpass)$/, "-p"],
  [/(?:^|\/)(?:sqlcmd|mosquitto_[ps]ub)$/, "-P"],
];

export function valuesInVariables(variables: string[]): string[] {
  return variables.flatMap((variable) => (DIRECTORY.test(variable) ? [] : valuesIn(...split(variable))));
}

/** Database, user and host names. A password that repeats one of them is in every log already. */
export function publicNamesIn(variables: string[]): string[] {
  return variables.map(split).flatMap(([name, value]) => (PUBLIC_NAME.test(name) ? [value] : []));
}

/** Reads the arguments as given, and again as the words of a shell string. */
export function valuesInCommand(argv: string[]): string[] {
  const words = argv.flatMap((arg) => arg.match(/(?:"[^"]*"|'[^']*'|[^\s"';&|])+/g) ?? []).map(unquoted);
  const options = PASSWORD_OPTIONS.filter(([program]) => words.some((word) => program.test(word)));
  const isMysql = words.some((word) => /mysql|mariadb/.test(word));
  return [argv, words].flatMap((list) =>
    list.flatMap((word, at) => {
      const next = list[at + 1] ?? "";
      const login = /^(?:-u|--user)$/.test(word) ? next : /^(?:-u|--user=)(.*:.*)/.exec(word)?.[1];
      if (login !== undefined) return valuesIn("token", /:(.*)/.exec(login)?.[1] ?? "");
      if (options.some(([, option]) => option === word)) return valuesIn("password", next);
      // Not `-print` or `-p8080`.
      if (/^-p\S+$/.test(word) && (isMysql || !/^-p(?:[a-z.-]+(?:=.*)?|[\d.:]+)$/.test(word)))
        return valuesIn("password", word.slice(2));
      if (/^-[\w.-]+$/.test(word)) return next.startsWith("-") ? [] : valuesIn(word, next);
      const [name, value] = split(word);
      return /^[\w.-]+$/.test(name) && value ? valuesIn(name, value) : valuesIn("", word);
    }),
  );
}

/** All that is secret in one value: the whole and its parts under a secret name, else the passwords inside it. */
export function valuesIn(name: string, value: string): string[] {
  // Every inspection comes through here, and most values have no sign that a login needs.
  const inside = /[\s=@"]|hooks|\/bot/.test(value) ? passwordsIn(value) : [];
  const whole = unquoted(value.trim());
  const named = isSecretName(name) && !isCount(name, whole) && !REFERENCE.test(whole);
  return [...inside, ...(named ? [whole, ...partsOf(whole)] : [])].filter(
    (each) => each.length >= SHORTEST_SECRET && !REFERENCE.test(each),
  );
}

/** The parts of an address that let a stranger use it. `services` and `webhooks` are words that heal must still print. */
export function tokensInPath(path: string): string[] {
  return path
    .split(/[/?&=]/)
    .filter((part) => part.length >= LONG_SECRET && !isWordLike(part))
    .flatMap((part) => [part, percentDecode(part)]);
}

function passwordsIn(value: string): string[] {
  return [
    ...findShapes(value).map(({ start, end }) => value.slice(start, end).replace(/^\{(.*)\}$/, "$1")),
    ...[BARE_LOGIN, ORACLE_LOGIN, TOKEN_AS_USER].map((shape) => shape.exec(value)?.[1] ?? ""),
  ].map(unquoted);
}

/** The items of a list or an object, the lines of a key, and the password of `user:password`. */
function partsOf(value: string): string[] {
  if (value.startsWith("{"))
    return Array.from(value.matchAll(/":\s*"([^"]{8,})"/g), ([, text = ""]) => text).filter((text) =>
      /\d/.test(text),
    );
  return value.split(/[\s,;|"'[\]]+/).flatMap((item) => {
    if (item.includes("://")) return [item, ...tokensInPath(item.replace(/^.*?:\/\/[^/]*/, ""))];
    if (/^-----|-----$/.test(item)) return [];
    const password = /^[\w.@-]+[:/=](.+)$/.exec(item)?.[1] ?? "";
    return [item, password].filter(
      (part) => part.length >= LONG_SECRET || (/\d/.test(part) && /^\w*[a-z]\w*$/i.test(part)),
    );
  });
}

function split(pair: string): [name: string, value: string] {
  const at = pair.indexOf("=");
  return at < 0 ? [pair, ""] : [pair.slice(0, at), pair.slice(at + 1)];
}

function unquoted(text: string): string {
  return /^\\?(["'])(.*?)\\?\1$/s.exec(text)?.[2] ?? text;
}
