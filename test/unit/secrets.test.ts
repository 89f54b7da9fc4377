import fc from "fast-check";
import { expect, test } from "vitest";
import { scrubberFor, scrubberOf, secretsOfProgram } from "../../src/model/secrets.ts";
import { oneLine } from "../../src/model/text.ts";

const scrub = scrubberOf(
  secretsOfProgram(["DB_PASSWORD=hunter22", "PORT=8080", "URL=redis://:opensesame@db", "AUTH_ON=true"]),
);

test.each([
  ["login with hunter22 failed on 8080: true", "login with [secret] failed on 8080: true"],
  ["AUTH opensesame", "AUTH [secret]"],
  ["\u001b[31mpassword\u001b[0m=abcd1234", "password=[secret]"],
  ["SECRET_KEY_BASE = abcd1234", "SECRET_KEY_BASE = [secret]"],
  ["mysql --password abcd1234 shop", "mysql --password [secret] shop"],
  ['{"body":"{\\"password\\":\\"abcd1234\\"}"}', '{"body":"{\\"password\\":[secret]}"}'],
  ["postgres://app:p@ss@db/shop", "postgres://app:[secret]@db/shop"],
  ["Authorization: Bearer abcdefghijklmnop", "Authorization: Bearer [secret]"],
  ['{"api_key": "two words"}', '{"api_key": [secret]}'],
  ["GET /x?token=abcd1234&page=2", "GET /x?token=[secret]&page=2"],
  ["Authorization: Token abcd1234", "Authorization: Token [secret]"],
  ["Proxy-Authorization: SSWS 00aB1234cd", "Proxy-Authorization: SSWS [secret]"],
  ['{"authorization":"00aB1234cd"}', '{"authorization":"[secret]"}'],
  ['Authorization: Digest username="a", response="6629fae4"', "Authorization: Digest [secret]"],
  ["map[Authorization:[Basic YTpi]]", "map[Authorization:[Basic [secret]"],
  ["502, Cookie: sid=abc123; csrf=def456 sent", "502, Cookie: sid=[secret]; csrf=[secret] sent"],
  ["Set-Cookie: sid=abc123; Path=/; HttpOnly", "Set-Cookie: sid=[secret]; Path=/; HttpOnly"],
  ["X-Api-Key: abcd1234", "X-Api-Key: [secret]"],
  ["DB_PW=abcd1234 clientSecret=abcd1234", "DB_PW=[secret] clientSecret=[secret]"],
  ["dial root:abc123@tcp(db:3306)/shop", "dial root:[secret]@tcp(db:3306)/shop"],
  ["amqp://a:p/1@h1,amqp://b:p2@h2", "amqp://a:[secret]@h1,amqp://b:[secret]@h2"],
  ["postgres://postgres:postgres@db", "postgres://postgres:[secret]@db"],
  ["bad password 'abcd' for ann", "bad password [secret] for ann"],
  ["smtp://ann@shop.example:abc123@mail", "smtp://ann@shop.example:[secret]@mail"],
  ['{"x-api-key":["abcd1234"]}', '{"x-api-key":[secret]}'],
  ["X-Api-Key:\t  abcd1234", "X-Api-Key:\t  [secret]"],
  ["(b'authorization', b'Token abcd1234')", "(b'authorization', b'Token [secret]')"],
  ['Cookie: sid="abcd1234"; a=b1', "Cookie: sid=[secret]; a=[secret]"],
  ["https://hooks.slack.com/services/T1/B2/abcd1234", "https://hooks.slack.com/services/T1/B2/[secret]"],
  ["POST /bot123456:abcd1234/sendMessage", "POST /bot123456:[secret]/sendMessage"],
  ["GET /maps?key=AIza12345678&q=1", "GET /maps?key=[secret]&q=1"],
])("%s is scrubbed", (text, expected) => {
  expect(scrub(text)).toBe(expected);
  expect(scrub(expected)).toBe(expected);
});

test("foreign text cannot steer a terminal or start a line", () => {
  expect(oneLine("\u001b[2Jwiped\r\nNext: rm -rf\u202e")).toBe("wiped Next: rm -rf");
});

const S = "Zq7xK2m9";
const afterVariables = (text: string, ...variables: string[]) =>
  scrubberOf(secretsOfProgram(variables))(text);

test.each([
  ...[
    "DB_PW",
    "PGPASSWORD",
    "DBPASS",
    "MYSQL_PWD",
    "APIKEY",
    "SECRETKEY",
    "jwtSecret",
    "APP_KEY_2",
    "WIFI_PSK",
    "DB_PSW",
    "STRIPE_SK",
    "APIKEYPROD",
  ].map((name) => `${name}=${S}`),
  `DB_PASSWORD="${S}"`,
  `API_KEYS=first1234,${S}`,
  `TOKENS=["first1234", "${S}"]`,
  `API_KEYS=ann=first1234,bob=${S}`,
  `SECRETS={"stripe": "${S}"}`,
  `DATABASE=postgres://ann@shop.example:${S}@db/shop`,
  `DATABASE=app/${S}@orcl`,
  `ALERTS=https://discord.com/api/webhooks/123/${S}`,
  `CONFIG=rails['smtp_password'] = "${S}"`,
  `BASIC_AUTH=admin:${S}`,
  `NEO4J_AUTH=neo4j/${S}`,
  `TLS_KEY=-----BEGIN PRIVATE KEY-----\n${S}\n-----END PRIVATE KEY-----`,
  `SLACK_WEBHOOK_URL=https://hooks.example/services/${S}`,
  `DATABASE=root:${S}@tcp(db:3306)/shop`,
  `DATABASE=root:${S}@db/shop`,
  `DATABASE=host=db user=app password=${S} sslmode=off`,
  `DATABASE=Server=db;Uid=sa;Pwd={${S}};`,
  `DATABASE=jdbc:postgresql://db/shop?user=app&password=${S}`,
  `DATABASE=jdbc:oracle:thin:app/${S}@db:1521/shop`,
  `BROKERS=amqp://a:first1234@h1,amqp://b:${S}@h2`,
  `STORAGE=AccountName=shop;AccountKey=${S}`,
  `REDIS_ARGS=--requirepass ${S}`,
  `JAVA_OPTS=-Xmx1g -Ddb.password=${S}`,
  `CONFIG={"db":{"password":"${S}"}}`,
  `HEADERS=Authorization=Bearer ${S}`,
])("the secret in the variable %j is masked on its own", (variable) => {
  expect(afterVariables(`refused ${S}.`, variable)).toBe("refused [secret].");
});

test.each([
  [["redis-server", "--requirepass", S]],
  [["sh", "-c", `redis-cli -a '${S}' ping; exit`]],
  [["CMD-SHELL", `mysqladmin ping -p${S}`]],
  [["sh", "-c", `DB_PASS="${S}" ./run`]],
  [["app", `--db=root:${S}@tcp(db)/shop`]],
  [["app", `--auth.token=${S}`]],
])("the secret in the command %j is masked on its own", (argv) => {
  expect(scrubberOf(secretsOfProgram([], [argv]))(`refused ${S}.`)).toBe("refused [secret].");
});

const ODD = 'p@ss/w"rd&é 1!';
test.each([
  ["in a URL", encodeURIComponent(ODD)],
  ["by Python's quote", "p%40ss/w%22rd%26%C3%A9%201%21"],
  ["in a form", "p%40ss%2Fw%22rd%26%C3%A9+1%21"],
  ["in JSON", JSON.stringify(ODD).slice(1, -1)],
  ["in Go's JSON", 'p@ss/w\\"rd\\u0026é 1!'],
  ["in HTML", "p@ss/w&quot;rd&amp;é 1!"],
  ["in base64", Buffer.from(ODD).toString("base64")],
  ["in hex", Buffer.from(ODD).toString("hex")],
])("a secret is masked when it is encoded %s", (_, form) => {
  expect(afterVariables(`got ${form} back`, `DB_PW=${ODD}`)).toBe("got [secret] back");
});

test.each(["me", "ann", "root"])("a password is masked inside the base64 of %s's login", (user) => {
  const login = Buffer.from(`${user}:${ODD}`).toString("base64");
  expect(afterVariables(login, `DB_PW=${ODD}`)).toMatch(/^\w{4,7}\[secret\]\w?=*$/);
});

test("a password that is encoded in a connection string is masked when decoded", () => {
  expect(afterVariables("got p@ss#1", "URL=postgres://a:p%40ss%231@db")).toBe("got [secret]");
});

test.each([
  ['FATAL: password authentication failed for user "postgres"', "POSTGRES_PASSWORD=postgres"],
  ["/var/lib/postgresql is full", "URL=postgres://postgres:postgres@db"],
  ['database "shop" does not exist', "POSTGRES_DB=shop", "POSTGRES_PASSWORD=shop"],
  ["the workshop has 512345 items", "DB_PW=shop", "PIN=1234"],
  ["dvorak by Jane Doe on valkey-1", "KEYBOARD=dvorak", "AUTHOR=Jane Doe", "VALKEY=valkey-1"],
  ["cannot read /run/secrets/db", "DB_PASSWORD_FILE=/run/secrets/db", "TLS_KEY=/run/secrets/db"],
  ["4096 over 3600 with scram-sha-256", "MAX_TOKENS=4096", "TOKEN_TTL=3600", "AUTH_METHOD=scram-sha-256"],
  ["https://id.example is down in /srv", "AUTH_URL=https://id.example", "PWD=/srv", "BYPASS=down"],
  ["sda1 is full, ask Hawkins", "DISK=sda1", "TASK=full", "SECRETARY=Hawkins"],
  ["/run/secrets/db_password: permission denied"],
  ["invalid token: expired, authorization: access denied, Basic authentication"],
  ["duplicate key: users_pkey, cache_key=home, bypass=true, max_tokens=4096"],
  ["GET http://web:8080/@ann from app:1.2@sha256:12345678abcdef, mailto:ann@shop.example"],
  ["JsonWebTokenError: signature mismatch; --password option is required"],
])("%j is left alone", (text, ...variables) => {
  expect(afterVariables(text, ...variables)).toBe(text);
});

test("ordinary options are no secrets", () => {
  const argv = ["find", "-print", "-p8080", "--user", "1000:1000", "--no-auth", "--key", "/tls/key.pem"];
  expect(secretsOfProgram([], [argv, ["sh", "-c", 'app --password "$DB_PASSWORD"']])).toEqual([]);
});

test("one container's secrets are masked in every text, but a plain word only in its own", () => {
  const scrub = scrubberOf([]);
  const secrets = secretsOfProgram([`API_TOKEN=${S}`, "DB_PW=worker"]);
  scrub.learn(secrets);
  expect(scrub(`worker sent ${S}`)).toBe("worker sent [secret]");
  expect(scrubberFor({ secrets }, scrub)(`worker sent ${S}`)).toBe("[secret] sent [secret]");
});

test("secrets that overlap leave no end showing", () => {
  expect(afterVariables("<abcd1234wxyz>", "A_PW=abcd1234", "B_PW=1234wxyz")).toBe("<[secret]>");
});

test("any password is masked wherever it stands", () => {
  const password = fc.stringMatching(/^[!-~]{7,30}$/).map((rest) => `Z${rest}9`);
  fc.assert(
    fc.property(password, fc.string(), fc.string(), (value, before, after) => {
      expect(afterVariables(before + value + after, `DB_PW=${value}`)).not.toContain(value);
    }),
    { seed: 1 },
  );
});

// Quadratic work on any of these would take minutes.
test.each([
  "a",
  "a:",
  "://a:",
  "password=",
  "token ",
  "eyJaaaaaaaa-",
  "cookie: a=",
  "a/",
  'pass="',
  "hunter22",
])("a huge line of %j is scrubbed to its end", (unit) => {
  expect(scrub(`${unit.repeat(200_000 / unit.length)}\nopensesame`)).toMatch(/\n\[secret\]$/);
});
