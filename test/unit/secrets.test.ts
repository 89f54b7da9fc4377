import { expect, test } from "vitest";
import { scrubberOf, secretsInEnvironment } from "../../src/model/secrets.ts";
import { oneLine } from "../../src/model/text.ts";

const scrub = scrubberOf(
  secretsInEnvironment(["DB_PASSWORD=hunter22", "PORT=8080", "URL=redis://:opensesame@db", "AUTH_ON=true"]),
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
])("%s is scrubbed", (text, expected) => {
  expect(scrub(text)).toBe(expected);
});

test("foreign text cannot steer a terminal or start a line", () => {
  expect(oneLine("\u001b[2Jwiped\r\nNext: rm -rf\u202e")).toBe("wiped Next: rm -rf");
});
