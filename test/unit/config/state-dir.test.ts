import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { chooseStateDir } from "../../../src/config/state-dir.ts";

vi.mock("node:fs", () => ({ existsSync: vi.fn() }));
afterEach(() => vi.restoreAllMocks());

const home = { HOME: "/home/ann" };

test.each([
  ["the flag first", { flag: "/a", declared: "/c", env: { HEAL_STATE_DIR: "/b" } }, 0, true, "/a"],
  ["then the variable", { declared: "/c", env: { HEAL_STATE_DIR: "/b" } }, 0, true, "/b"],
  ["then the policy", { declared: "/c", env: { HEAL_STATE_DIR: "" } }, 0, true, "/c"],
  ["a relative flag made absolute", { flag: "state", env: {} }, 0, true, resolve("state")],
  ["the system's for root", { env: home }, 0, false, "/var/lib/heal"],
  ["the system's where it exists", { env: home }, 1000, true, "/var/lib/heal"],
  ["then XDG's", { env: { ...home, XDG_STATE_HOME: "/x" } }, 1000, false, "/x/heal"],
  ["no relative XDG", { env: { ...home, XDG_STATE_HOME: "x" } }, 1000, false, "/home/ann/.local/state/heal"],
])("chooses %s", (_name, options, uid, systemDirExists, expected) => {
  vi.spyOn(process, "getuid").mockReturnValue(uid);
  vi.mocked(existsSync).mockReturnValue(systemDirExists);
  expect(chooseStateDir(options)).toBe(expected);
});
