import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { cronFile } from "../../../src/setup/install/cron.ts";
import { below, type Installation, pathsIn } from "../../../src/setup/install/plan.ts";
import { systemdFiles } from "../../../src/setup/install/systemd.ts";
import { carriedEnvironment } from "../../../src/setup/install/variables.ts";
import { checkoutPath } from "../../support/sandbox.ts";

const usual: Installation = {
  paths: {
    node: "/usr/bin/node",
    heal: "/usr/local/bin/heal",
    policy: "/etc/heal/heal.yml",
    state: "/var/lib/heal",
    variables: "/etc/heal/heal.env",
  },
  environment: {},
  runMs: 15 * 60_000,
};
const odd: Installation = { ...usual, paths: { ...usual.paths, node: "/a $b/node", state: '/5% "of" ${X}' } };

// To write them anew: npx vitest run --project unit install-files --update
test("deploy/ holds what install writes for the usual paths", async () => {
  const units = [...systemdFiles(usual, false), ...systemdFiles(usual, true)];
  const texts = new Map(units.map(({ path, text }) => [basename(path), text]));
  for (const [name, text] of texts)
    await expect(text).toMatchFileSnapshot(checkoutPath(`deploy/systemd/${name}`));
  await expect(cronFile(usual).text).toMatchFileSnapshot(checkoutPath("deploy/heal.cron"));
  expect(readdirSync(checkoutPath("deploy/systemd")).filter((name) => !texts.has(name))).toEqual([]);
});

test("systemd's specifiers are escaped everywhere, and its variables in the arguments alone", () => {
  expect(systemdFiles(odd, false)[0]?.text).toContain(
    'ExecStart="/a $b/node" /usr/local/bin/heal watch --quiet --policy /etc/heal/heal.yml --state-dir "/5%% \\"of\\" $${X}"\n',
  );
});

test("the time limit stays above limits.run", () => {
  expect(systemdFiles({ ...usual, runMs: 3_601_000 }, false)[0]?.text).toContain("TimeoutStartSec=66min\n");
});

test("the paths can be read back from a file", () => {
  expect(pathsIn(cronFile(odd).text)).toEqual(odd.paths);
  expect(pathsIn("* * * * * root heal\n")).toBeUndefined();
});

test("a line that cron would drop is refused", () => {
  expect(() => cronFile({ ...usual, paths: { ...usual.paths, state: "/long".repeat(200) } })).toThrow(
    /longer/,
  );
});

test.each([
  [undefined, "/var/lib/heal", "/var/lib/heal"],
  ["/stage", "/var/lib/heal", "/stage/var/lib/heal"],
  ["/stage", "/stage/state", "/stage/state"],
  ["/stage", "/stage2/state", "/stage/stage2/state"],
])("with the root %s, %s is at %s", (root, path, expected) => {
  expect(below(root, path)).toBe(expected);
});

test("the engine's address is carried with its certificates, and without a password", () => {
  const env = { DOCKER_HOST: "tcp://me:hunter2@engine.invalid:2376", DOCKER_CERT_PATH: "/no/certs" };
  expect(carriedEnvironment(env)).toEqual({
    DOCKER_HOST: "tcp://engine.invalid:2376",
    DOCKER_TLS_VERIFY: "1",
    DOCKER_CERT_PATH: "/no/certs",
  });
});
