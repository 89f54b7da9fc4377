import { unescape as percentDecode } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Browser } from "playwright-core";
import { messageOf } from "../../model/error.ts";
import type { PageBaseline, PageCheck, PageResult } from "../../model/page.ts";
import { type Scrub, scrubberOf } from "../../model/secrets.ts";
import { oneLine } from "../../model/text.ts";
import { ownHeaders } from "../headers.ts";
import { byBrowser, hostRules, shownUrl } from "./address.ts";
import { findBrowser, launchBrowser } from "./browser.ts";
import { unknown } from "./judgement.ts";
import type { Observation, Subject } from "./observation.ts";
import { type Take, take } from "./take.ts";
import { traitsOf } from "./traits.ts";
import { retakeAfterMs } from "./waiting.ts";

/** More would slow each page on a small host, and a slow page can fail. */
const PAGES_AT_ONCE = 2;
const SHORTEST_HEADER_SECRET = 8;
const STOPPED = unknown("heal was told to stop", "Run the check again.");

export interface PageSetting {
  /** The policy's `browser`. */
  browser?: string;
  scrub: Scrub;
  signal: AbortSignal;
  /** Is given what the browser saw in each page's last take, unscrubbed. */
  observed?(check: PageCheck, seen: Observation): void;
}

/** One result for each page, in order. Never rejects, and leaves no browser running. */
export async function checkPages(
  pages: { check: PageCheck; baseline?: PageBaseline }[],
  setting: PageSetting,
): Promise<PageResult[]> {
  const subjects = pages.map((page) => ({ ...page, scrub: scrubberFor(page.check, setting.scrub) }));
  const takes = new Map<Subject, Take>();
  for (const group of byBrowser(subjects.filter(({ check }) => URL.canParse(check.url)))) {
    const taken = await checkInBrowser(group, setting).catch((error) =>
      group.map(() => unknown(`the browser failed (${messageOf(error)})`, "Run the check again.")),
    );
    for (const [index, subject] of group.entries()) takes.set(subject, taken[index] ?? STOPPED);
  }
  for (const [{ check }, { seen }] of takes) if (seen) setting.observed?.(check, seen);
  const invalid = unknown("its URL is not valid", "Correct it in the policy.");
  return subjects.map((subject) => resultOf(subject, takes.get(subject) ?? invalid));
}

async function checkInBrowser(subjects: Subject[], { browser: named, signal }: PageSetting): Promise<Take[]> {
  if (signal.aborted) return subjects.map(() => STOPPED);
  const found = await findBrowser(named, process.env);
  const rules = hostRules(subjects.map(({ check }) => check));
  const browser = "path" in found ? await launchBrowser(found.path, rules) : found;
  if ("problem" in browser) return subjects.map(() => unknown(browser.problem, browser.cure));

  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= browser.close().catch(() => undefined);
    return closing;
  };
  signal.addEventListener("abort", close);
  try {
    return await pLimit(PAGES_AT_ONCE).map(subjects, (subject) => takeUntilSure(browser, subject, signal));
  } finally {
    signal.removeEventListener("abort", close);
    await close();
  }
}

async function takeUntilSure(browser: Browser, subject: Subject, signal: AbortSignal): Promise<Take> {
  const startMs = performance.now();
  const takes: Take[] = [];
  while (!signal.aborted) {
    const taken = await take(browser, { ...subject, earlier: takes.flatMap(({ seen }) => seen ?? []) });
    if (signal.aborted) break;
    takes.push(taken);
    const pauseMs = retakeAfterMs(takes, subject.check.timeoutMs - (performance.now() - startMs));
    if (pauseMs === undefined) {
      const failures = takes.filter(({ verdict }) => verdict === "fail").length;
      if (taken.verdict !== "pass" || failures === 0) return taken;
      return {
        ...taken,
        found: `${taken.found}; failed ${failures === 1 ? "once" : `${failures} times`} first`,
      };
    }
    await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
  }
  return STOPPED;
}

function resultOf({ check, baseline, scrub }: Subject, taken: Take): PageResult {
  const { verdict, found, errors = [], cause, seen, screenshot, diff, drift } = taken;
  const url = scrub(shownUrl(check.url));
  const detail = oneLine(`page ${url} ${scrub(found)}`, 600);
  const traits = seen && traitsOf(seen, scrub);
  const lasting = verdict === "fail" && cause === "release";
  return {
    url,
    verdict,
    detail,
    errors,
    traits,
    lasting,
    before: baseline?.screenshot,
    screenshot,
    diff,
    drift,
  };
}

/** A page can echo what it was sent, in its text or in an error. */
function scrubberFor({ url, headers }: PageCheck, scrub: Scrub): Scrub {
  if (!URL.canParse(url)) return scrub;
  const { password, searchParams } = new URL(url);
  const sent = Object.values(ownHeaders({ url, headers }));
  const parts = [...sent.flatMap((value) => [value, ...value.split(/[ ;=]/)]), ...searchParams.values()];
  const secrets = [
    ...parts.filter(({ length }) => length >= SHORTEST_HEADER_SECRET),
    password,
    percentDecode(password),
  ];
  const own = scrubberOf(secrets.filter(Boolean).map((value) => ({ value, mask: "[secret]" })));
  return (text) => own(scrub(text));
}
