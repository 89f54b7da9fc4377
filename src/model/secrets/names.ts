// Which names mark a value as secret: those of variables, options, headers and keys in a log line.

const anyOf = (words: string): string => `(?:${words.replaceAll(" ", "|")})`;

/** These count at the end of a run-together word too, as in PGPASSWORD or APIKEY. */
const SECRET_WORD = new RegExp(
  `${anyOf("password passwd passphrase passcode pass pwd psw pswd pw secret token key credential auth authorization salt dsn webhook")}s?\\d*$` +
    `|^${anyOf("pin psk pat sk jwt bearer hmac totp creds? pepper cookies? hook mnemonic")}\\d*$`,
);
/** These count anywhere in a run-together word, as in APIKEYPROD. */
const SECRET_PART = /passw|secret(?!ar)|apikey/;
const ONLY_ALIKE = new RegExp(
  `^${anyOf("bypass compass surpass overpass multipass monkey turkey donkey hockey jockey whiskey hotkey valkey basalt oauth2? noauth")}s?$`,
);
/** `PUBLIC_KEY` and `cache_key` are no secrets. */
const OPEN_KEY = new RegExp(
  `(?:^| )${anyOf("public pub primary foreign sort cache partition idempotency json object duplicate")} ?keys?(?= |$)`,
  "g",
);
/** A last word that makes it a setting about a secret, as in `PASSWORD_FILE` or `TOKEN_TTL`. */
const SETTING = new RegExp(
  `^${anyOf(
    "file path dir sock host hostname port user username name email method type mode enabled? disabled? required " +
      "ttl timeout expiry expiration expires lifetime age seconds minutes hours days length size limit count rounds " +
      "algorithm alg provider backend driver strategy mechanism plugin source issuer audience domain realm scopes? " +
      "prefix format version level policy service server endpoint",
  )}$`,
);
/** `AUTH_URL` is an address, while whoever knows `WEBHOOK_URL` can post to it. */
const ADDRESS = /^ur[il]s?$/;
const SECRET_ADDRESS = /hook|secret|dsn/;
/** In prose, `key: id` and `auth: failed` give nothing away. */
const VAGUE =
  /^(?:keys?|auth|authorization|hook|webhook|cookies?|pin|pat|sk|jwt|bearer|hmac|totp|salt|dsn|tokens|secrets)$/;
/** Spares most names the closer look. */
const MAY_BE_SECRET =
  /pass|pw|psw|secret|token|key|cred|auth|salt|dsn|hook|pin|sk|pat|jwt|bearer|hmac|totp|pepper|cookie|mnemonic/i;
const TAKES_DIGITS = /pass|pw|pin|secret/i;

function wordsOf(name: string): string[] {
  if (!MAY_BE_SECRET.test(name)) return [];
  return name
    .replace(/([a-z\d])(?=[A-Z][a-z])/g, "$1 ")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, " ")
    .replace(OPEN_KEY, " open")
    .split(" ")
    .filter(Boolean);
}

function isSecretWord(word: string): boolean {
  return SECRET_WORD.test(word) && !ONLY_ALIKE.test(word);
}

/** For the name of a variable or an option. */
export function isSecretName(name: string): boolean {
  const words = wordsOf(name);
  const last = words.at(-1) ?? "";
  if (ADDRESS.test(last)) return words.some((word) => SECRET_ADDRESS.test(word));
  return !SETTING.test(last) && words.some((word) => isSecretWord(word) || SECRET_PART.test(word));
}

/** For a word before `=` or `:` in free text, where it must be the name's last. */
export function isSecretLabel(name: string): boolean {
  const words = wordsOf(name.replace(/(?<=key)[_-]?base$/i, ""));
  const last = words.at(-1) ?? "";
  if (!VAGUE.test(last)) return isSecretWord(last);
  return words.length > 1 && /^(?:keys?|auth|salt)$/.test(last);
}

/** `MAX_TOKENS=4096` is a count, and `DB_PIN=4096` is not. */
export function isCount(name: string, value: string): boolean {
  return /^\d{1,7}$/.test(value) && !TAKES_DIGITS.test(name);
}
