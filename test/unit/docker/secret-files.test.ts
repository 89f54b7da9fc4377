import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readSecretFiles } from "../../../src/docker/secret-files.ts";
import { scrubberOf, secretsOfProgram } from "../../../src/model/secrets.ts";

const S = "Zq7xK2m9";
const host = mkdtempSync(join(tmpdir(), "heal-secret-files-"));
afterAll(() => rmSync(host, { recursive: true }));
for (const [path, text] of Object.entries({
  pw: `${S}\r\n`,
  "conf/pw": `${S}\n`,
  "conf/db_user": "shopkeeper\n",
  "app.env": `PORT=80\nSTRIPE=${S}\n`,
  "layer/run/secrets/token": S,
  huge: `${S}\n`.repeat(9000),
})) {
  mkdirSync(dirname(join(host, path)), { recursive: true });
  writeFileSync(join(host, path), text);
}
mkdirSync(join(host, "links"));
symlinkSync(join(host, "pw"), join(host, "links/out"));

function said({ mounts = {}, Env = [], Cmd = [], layer = "none" }) {
  const files = readSecretFiles({
    Config: { Env, Cmd },
    Mounts: Object.entries(mounts).map(([Destination, path]) => ({ Destination, Source: join(host, path) })),
    GraphDriver: { Data: { UpperDir: join(host, layer) } },
  });
  return scrubberOf(secretsOfProgram(files))(`shopkeeper sent ${S}`);
}

test.each([
  ["a Compose secret", { mounts: { "/run/secrets/db": "pw" } }],
  ["one that Compose copied in", { layer: "layer" }],
  ["a folder of secrets", { mounts: { "/run/secrets": "conf" } }],
  ["a file of variables", { mounts: { "/run/secrets/env": "app.env" } }],
  ["a file that a variable names", { mounts: { "/etc/app": "conf" }, Env: ["DB_PASSWORD_FILE=/etc/app/pw"] }],
  ["the same with a prefix", { mounts: { "/pw": "pw" }, Env: ["FILE__DB_PASS=/pw"] }],
  ["a file that an option names", { mounts: { "/pw": "pw" }, Cmd: ["app", "--token-file=/pw"] }],
])("%s is masked", (_, container) => {
  expect(said(container)).toBe("shopkeeper sent [secret]");
});

test.each([
  ["a file that is no secret", { mounts: { "/pw": "pw" }, Env: ["LOG_FILE=/pw"] }],
  ["a link out of the mount", { mounts: { "/run/secrets": "links" } }],
  ["a large file", { mounts: { "/run/secrets/db": "huge" } }],
  ["a file that is gone", { mounts: { "/run/secrets/db": "gone" } }],
])("%s is not read", (_, container) => {
  expect(said(container)).toBe(`shopkeeper sent ${S}`);
});
