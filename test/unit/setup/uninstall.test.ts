import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { cronFile } from "../../../src/setup/install/cron.ts";
import { enablingLink, systemdFiles, unitsToEnable } from "../../../src/setup/install/systemd.ts";
import { uninstall } from "../../../src/setup/install/uninstall.ts";
import { scratchDir } from "../config/policy-file.ts";

const paths = {
  node: "/n",
  heal: "/h",
  policy: "/etc/heal/heal.yml",
  state: "/var/lib/heal",
  variables: "/etc/heal/heal.env",
};
const installation = { paths, environment: {}, runMs: 60_000 };
const OWN = [
  "/etc/heal/heal.env",
  "/etc/heal/heal.yml",
  "/etc/systemd/system/heal-backup.service",
  "/etc/systemd/system/heal-smart.service",
  "/etc/systemd/system/heal-watch.service.d/override.conf",
  "/var/lib/heal/state.json",
];

/** Every way installed and enabled at once, among a person's own files. One of those has replaced a unit. */
function installedRoot() {
  const root = scratchDir();
  const place = (path: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  const files = [
    ...systemdFiles(installation, true),
    ...systemdFiles(installation, false),
    cronFile(installation),
  ];
  for (const { path, text } of [...files, ...OWN.map((path) => ({ path, text: "mine\n" }))])
    writeFileSync(place(path), text);
  for (const unit of new Set([...unitsToEnable(true), ...unitsToEnable(false)]))
    symlinkSync(`/nonexistent/${unit}`, place(enablingLink(unit)));
  const left = () =>
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => !entry.isDirectory())
      .map(({ parentPath, name }) => `/${relative(root, join(parentPath, name))}`)
      .sort();
  return { root, left };
}

test("uninstall removes heal's files and links, and nothing that a person wrote", () => {
  const { root, left } = installedRoot();

  const { kept, stopped, states } = uninstall(root, false);

  expect(left()).toEqual(OWN);
  expect(kept).toEqual(
    expect.arrayContaining([paths.policy, OWN[3], dirname(OWN[4])].map((path) => root + path)),
  );
  expect({ stopped, states }).toEqual({ stopped: [], states: [root + paths.state] });
  expect(uninstall(root, false).removed).toEqual([]);
});

test("a dry run lists the same, and removes nothing", () => {
  const { root, left } = installedRoot();
  const before = left();

  const planned = uninstall(root, true);

  expect(left()).toEqual(before);
  expect(planned).toEqual(uninstall(root, false));
});
