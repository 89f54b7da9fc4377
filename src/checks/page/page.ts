import { unescape as percentDecode } from "node:querystring";
import pLimit from "p-limit";
import type { Browser } from "playwright-core";
import { messageOf } from "../../model/error.ts";
import type { PageBaseline, PageCheck, PageResult } from "../../model/page.ts";
import { type Scrub, scrubberOf } from "../../model/secrets.ts";
import { oneLine } from "../../model/text.ts";
import { ownHeaders } from "../headers.ts";
import { byBrowser, hostRules, shownUrl } from "./address.ts";
import { findBrowser, launchBrowser } from "./browser.ts";
import { type Subject, unknown } from "./judgement.ts";
import { type Take, take } from "./take.ts";

/** More would slow each page on a small host, and a slow page can fail. */
const PAGES_AT_ONCE = 2;
const MOST_TAKES = 4;
const SHORTEST_HEADER_SECRET = 8;
const STOPPED = unknown("heal was told to stop", "Run the check again.");

export interface PageSetting {
  /** The policy's `browser`. */
  browser?: string;
  scrub: Scrub;
  signal: AbortSignal;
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

/** A failure counts only when it is seen twice. */
async function takeUntilSure(browser: Browser, subject: Subject, signal: AbortSignal): Promise<Take> {
  let failedOnce = false;
  for (let takes = 1; !signal.aborted; takes++) {
    const taken = await take(browser, subject);
    if (signal.aborted) break;
    if (taken.verdict === "pass")
      return failedOnce ? { ...taken, found: `${taken.found}; failed once first` } : taken;
    if (taken.verdict === "fail" ? failedOnce : !taken.fleeting || takes >= MOST_TAKES) return taken;
    failedOnce ||= taken.verdict === "fail";
  }
  return STOPPED;
}

function resultOf({ check, baseline, scrub }: Subject, taken: Take): PageResult {
  const { verdict, found, errors = [], screenshot, diff, drift } = taken;
  const url = scrub(shownUrl(check.url));
  const detail = oneLine(`page ${url} ${scrub(found)}`, 600);
  return { url, verdict, detail, errors, before: baseline?.screenshot, screenshot, diff, drift };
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
