import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { locationsOf } from "../../../src/docker/data-locations.ts";
import { realPath } from "../../../src/docker/real-path.ts";

const volume = (Options, Driver = "local") =>
  new Map([["v", { Name: "v", Driver, Mountpoint: "/volumes/v", Options }]]);

test.each([
  ["a plain volume", volume(null), ["volume v", "/volumes/v"]],
  ["a volume that binds a folder", volume({ o: "bind,rw", device: "/srv/db/" }), ["volume v", "/srv/db"]],
  [
    "an NFS volume",
    volume({ type: "nfs", o: "addr=nas,rw", device: ":/db" }),
    ["volume v", "device nas:/db"],
  ],
  ["a plugin's volume", volume(null, "cloud"), ["volume v"]],
  ["a volume that a socket proxy hides", new Map(), ["volume v"]],
])("%s", (_, volumes, expected) => {
  expect(locationsOf([{ type: "volume", source: "v", writable: true }], volumes, (path) => path)).toEqual(
    expected,
  );
});

test("sockets, devices, the time zone and read-only folders hold no data", () => {
  const mounts = ["/var/run/docker.sock", "/dev/dri", "/etc/localtime", "/development"].map((source) => ({
    type: "bind",
    source,
    writable: true,
  }));
  const all = [...mounts, { type: "bind", source: "/srv", writable: false }];
  expect(locationsOf(all, new Map(), (path) => path)).toEqual(["/development"]);
});

test("links are followed, but not in a network share or in a circle", () => {
  const root = realpathSync(mkdtempSync(`${tmpdir()}/heal-links-`));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(`${root}/share`);
  symlinkSync("share", `${root}/link`);
  symlinkSync("/elsewhere", `${root}/share/inner`);
  symlinkSync("circle", `${root}/circle`);

  expect(realPath(`${root}/link/inner/db`, [])).toBe("/elsewhere/db");
  expect(realPath(`${root}/link/inner/db`, [`${root}/share`])).toBe(`${root}/share/inner/db`);
  expect(realPath(`${root}/circle`, [])).toBe(`${root}/circle`);
});
