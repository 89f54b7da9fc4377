import { access, constants, readdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import type { Browser } from "playwright-core";
import { messageOf } from "../../model/error.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const CACHED_NAMES = ["chrome", "chrome-headless-shell", "headless_shell"];
const LAUNCH_TIMEOUT_MS = 30_000;
const DISABLED_FEATURES = [
  // Each new window would start processes for its address bar, which doubles the cost of a take.
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "SpareRendererForSitePerProcess",
  // Chromium heeds only the last such list, so this one repeats Playwright's. A test keeps them in step.
  "AimEnabled",
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PaintHolding",
  "PreconnectToSearch",
  "SuppressFullscreenFromUnfocusedView",
  "ThirdPartyStoragePartitioning",
];
// Like the HTTP checks, pages ignore proxy variables.
const FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-domain-reliability",
  "--disable-sync",
  "--disable-quic",
  "--disable-gpu",
  `--disable-features=${DISABLED_FEATURES.join(",")}`,
  "--no-pings",
  "--no-proxy-server",
];

/** Why there is no browser to use. */
export interface NoBrowser {
  problem: string;
  cure: string;
}

/** A browser that is named but missing is a problem: another one might judge differently. */
export async function findBrowser(
  setting: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<{ path: string } | NoBrowser> {
  const onPath = (name: string): string[] =>
    (env.PATH ?? "").split(delimiter).flatMap((directory) => (directory ? [resolve(directory, name)] : []));
  const named = setting || env.HEAL_BROWSER;
  if (named) {
    const path = await firstProgram(named.includes("/") ? [resolve(named)] : onPath(named));
    if (path) return { path };
    const source = setting ? "the policy's `browser`" : "HEAL_BROWSER";
    return {
      problem: `the browser ${named} is missing or cannot be run`,
      cure: `Set ${source} to the path of Chromium or Chrome.`,
    };
  }
  const path = (await firstProgram(NAMES.flatMap(onPath))) ?? (await firstProgram(await cached(env)));
  if (path) return { path };
  return {
    problem: "no browser was found",
    cure: "Install Chromium (apt-get install chromium), or name one in the policy's `browser` or in HEAL_BROWSER.",
  };
}

export async function launchBrowser(path: string, hostRules: string[]): Promise<Browser | NoBrowser> {
  try {
    const { chromium } = await import("playwright-core");
    return await chromium.launch({
      executablePath: path,
      args: hostRules.length > 0 ? [...FLAGS, `--host-resolver-rules=${hostRules.join(",")}`] : FLAGS,
      // Chromium refuses its sandbox to root; Playwright would turn it off for everyone.
      chromiumSandbox: process.getuid?.() !== 0,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
      timeout: LAUNCH_TIMEOUT_MS,
    });
  } catch (error) {
    return whyNotStarted(path, messageOf(error));
  }
}

function whyNotStarted(path: string, log: string): NoBrowser {
  if (/sandboxing failed|No usable sandbox|SUID sandbox/i.test(log)) {
    return {
      problem: `the browser ${path} could not start its sandbox`,
      cure: "Allow unprivileged user namespaces, or install its helper (apt-get install chromium-sandbox).",
    };
  }
  const cause = /\[err\] (.+)/.exec(log)?.[1] ?? log.split("\n")[0]?.replace("browserType.launch: ", "");
  return {
    problem: `the browser ${path} could not start (${cause})`,
    cure: `To see why, run as this user: ${path} --headless --dump-dom about:blank`,
  };
}

async function firstProgram(paths: string[]): Promise<string | undefined> {
  for (const path of paths) {
    const isProgram = await access(path, constants.X_OK)
      .then(async () => (await stat(path)).isFile())
      .catch(() => false);
    if (isProgram) return path;
  }
  return undefined;
}

/** Newest first. Playwright itself would accept only the one revision that it was released with. */
async function cached(env: NodeJS.ProcessEnv): Promise<string[]> {
  const cache =
    env.PLAYWRIGHT_BROWSERS_PATH ||
    join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "ms-playwright");
  const inside = async (directory: string): Promise<string[]> =>
    (await readdir(directory).catch(() => [])).map((name) => join(directory, name));
  const revision = (path: string): number => Number(/\/chromium\w*-(\d+)$/.exec(path)?.[1] ?? 0);
  const installs = (await inside(cache)).filter(revision).sort((a, b) => revision(b) - revision(a));
  const builds = (await Promise.all(installs.map(inside))).flat();
  return builds.flatMap((build) => CACHED_NAMES.map((name) => join(build, name)));
}
