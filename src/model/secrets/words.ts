/** Masking a shorter value would garble every text. */
export const SHORTEST_SECRET = 4;
/** From this length on, a value is unlikely to turn up by chance. */
export const LONG_SECRET = 8;

const setOf = (words: string): Set<string> => new Set(words.split(" "));

/** What programs print where a secret could stand, as in `token: expired`. */
const REMARKS = setOf(
  "true false none null undefined empty unset missing required invalid expired incorrect wrong failed error denied " +
    "unknown unable cannot could must option argument flag string value token authentication authorization " +
    "unauthorized unexpected malformed revoked enabled disabled redacted hidden filtered",
);

/** Default passwords that are also everyday words of logs and of heal's own messages. */
const DEFAULT_PASSWORDS = setOf(
  "postgres postgresql mysql mariadb redis mongo mongodb rabbitmq elastic minio grafana keycloak wordpress nextcloud " +
    "docker admin root user guest test testing demo example default password pass secret local localhost " +
    "development production database server service container",
);

export function isRemark(value: string): boolean {
  return REMARKS.has(value.toLowerCase().replace(/[.:)}\]]{1,3}$/, ""));
}

/** Masking such a password everywhere would wreck the text, and the gaps would give it away. */
export function isEverydayWord(value: string): boolean {
  return DEFAULT_PASSWORDS.has(value.toLowerCase()) || isRemark(value);
}

/** It could be a word of an ordinary sentence. */
export function isWordLike(value: string): boolean {
  return /^(?:[A-Za-z][a-z]{0,10}|[A-Z]{1,11})$/.test(value);
}
