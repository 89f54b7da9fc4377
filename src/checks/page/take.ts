import { lookup } from "node:dns/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserContext, CDPSession, Page } from "playwright-core";
import type { PNG } from "pngjs";
import { messageOf } from "../../model/error.ts";
import type { PageResult } from "../../model/page.ts";
import { formatSpan } from "../../model/time.ts";
import {
  errorsOf,
  type Finding,
  judge,
  judgeLoadFailure,
  type Subject,
  unknown,
  withDrift,
} from "./judgement.ts";
import { compare, decode, encode, masked } from "./picture.ts";
import { holdStill, invalidSelector, type Survey, survey, watchFromStart } from "./script.ts";
import { isCode, sendOwnHeaders, type Traffic, watchTraffic } from "./traffic.ts";

const POLL_MS = 100;
/** The longest wait for a page to go quiet: one that polls never does. */
const QUIET_MS = 2000;
/** What one question to the browser may take beyond the page's time. */
const ANSWER_MS = 3000;
const OPENING_MS = 20_000;
const MORE_ROOM = "Check this host's load, and that it has 500 MB of memory free.";
const LATE = Symbol("late");

export type Take = Finding & Partial<Pick<PageResult, "errors" | "screenshot" | "diff" | "drift">>;

interface Visit extends Subject {
  page: Page;
  session: CDPSession;
  traffic: Traffic;
  deadlineMs: number;
}

/** Loads the page once, in a fresh context, and waits until it passes, cannot pass, or runs out of time. */
export async function take(browser: Browser, subject: Subject): Promise<Take> {
  const opening = browser.newContext({
    viewport: subject.check.viewport,
    reducedMotion: "reduce",
    serviceWorkers: "block",
    acceptDownloads: false,
  });
  try {
    const limitMs = OPENING_MS + subject.check.timeoutMs;
    const taken = await within(
      limitMs,
      opening.then((context) => visitIn(context, subject)),
    );
    return taken === LATE ? overloaded() : taken;
  } catch (error) {
    const cause = messageOf(error).split("\n")[0];
    return unknown(`the browser crashed or failed (${cause})`, MORE_ROOM);
  } finally {
    await within(
      ANSWER_MS,
      opening.then((context) => context.close()),
    ).catch(() => undefined);
  }
}

async function visitIn(context: BrowserContext, subject: Subject): Promise<Take> {
  const { check } = subject;
  const page = await context.newPage();
  const invalid = await page.evaluate(invalidSelector, [...check.require, ...check.mask]);
  if (invalid !== undefined)
    return unknown(`"${invalid}" is not a CSS selector`, "Correct it in the policy.");

  const session = await context.newCDPSession(page);
  const crashed = new Promise<Finding>((resolve) => {
    page.on("crash", () => resolve(unknown("the browser crashed", MORE_ROOM)));
  });
  const url = new URL(check.url);
  url.username = "";
  url.password = "";
  const traffic = watchTraffic(page, url);
  await page.addInitScript(watchFromStart);
  const { refused } = await sendOwnHeaders(session, check);
  const unsent = refused.then(() =>
    unknown("the browser will not send one of its `headers`", "Remove it; in place of Host, set `address`."),
  );
  const visit = { ...subject, page, session, traffic, deadlineMs: performance.now() + check.timeoutMs };
  const watched = load(visit, url).then((failure) => failure ?? watch(visit));
  return { ...(await Promise.race([watched, crashed, unsent])), errors: errorsOf(traffic, subject.scrub) };
}

async function load({ page, check, traffic }: Visit, url: URL): Promise<Finding | undefined> {
  try {
    await page.goto(url.href, { waitUntil: "commit", timeout: check.timeoutMs });
    return undefined;
  } catch (error) {
    if (traffic.status >= 400) return { verdict: "fail", found: `gave ${traffic.status}` };
    if (traffic.status === 204) return { verdict: "fail", found: "is blank: it gave 204" };
    if (messageOf(error).includes("Download is starting")) {
      return unknown("it is a download, not a page", "Check it under `http` instead.");
    }
    const code = /net::(ERR_\w+)/.exec(messageOf(error))?.[1];
    // A browser that is closing aborts the load too.
    if (code && code !== "ERR_ABORTED") return judgeLoadFailure(code);
    if (!(error instanceof Error && error.name === "TimeoutError")) throw error;
    if (!check.address && !(await resolves(url.hostname))) return judgeLoadFailure("ERR_DNS_TIMED_OUT");
    return blame(page, `timed out: no answer within ${formatSpan(check.timeoutMs)}`);
  }
}

async function watch(visit: Visit): Promise<Take> {
  const { page, check, traffic, deadlineMs } = visit;
  let decidedAtMs: number | undefined;
  let wasQuiet = false;
  for (; ; await sleep(POLL_MS)) {
    const isLast = performance.now() >= deadlineMs;
    const seen = await look(visit);
    if (seen === LATE)
      return blame(page, `does not respond within ${formatSpan(check.timeoutMs)}: a script never ends`);
    if (!seen) continue;

    const { verdict, final } = judge(visit, traffic, seen);
    const awaitsFont = [...traffic.pending].some(
      (each) => each.resourceType() === "font" && traffic.isOwn(each.url()),
    );
    const isDecided = final || (verdict === "pass" && seen.parsed && !awaitsFont);
    decidedAtMs = isDecided ? (decidedAtMs ?? performance.now()) : undefined;
    // Twice in a row, since the browser's events trail what the page does.
    const isQuiet = isDecided && !seen.busy && traffic.pending.size === 0;
    const isSettled = (isQuiet && wasQuiet) || performance.now() - (decidedAtMs ?? Infinity) >= QUIET_MS;
    wasQuiet = isQuiet;
    if (!isSettled && !isLast) continue;

    const taken = await photograph(visit);
    if (taken && (isLast || taken.final || taken.verdict === "pass")) return taken;
  }
}

/** Gives nothing while the page moves on to another document. */
async function look({ page, check, deadlineMs }: Visit): Promise<Survey | typeof LATE | undefined> {
  const asked = page.evaluate(survey, { require: check.require, mask: check.mask });
  return within(Math.max(deadlineMs - performance.now(), ANSWER_MS), asked).catch((error) => {
    const movedOn = /context was destroyed|navigat/i.test(messageOf(error));
    if (movedOn && performance.now() < deadlineMs + ANSWER_MS) return undefined;
    throw error;
  });
}

async function photograph(visit: Visit): Promise<Take | undefined> {
  const { page, session, traffic, check, baseline, deadlineMs } = visit;
  await within(ANSWER_MS, page.evaluate(holdStill)).catch(() => undefined);
  const seen = await look(visit);
  if (!seen || seen === LATE) return undefined;
  // Playwright's own screenshot waits for the load event, which another party's image can hold up for ever.
  const isBlocked = !seen.parsed || [...traffic.pending].some(isCode);
  const patienceMs = Math.max(deadlineMs - performance.now(), 0) + (isBlocked ? 1 : 2) * ANSWER_MS;
  const shot = await within(patienceMs, session.send("Page.captureScreenshot")).catch(
    (): typeof LATE => LATE,
  );
  if (shot === LATE) {
    const finding = judge(visit, traffic, seen);
    return finding.verdict === "pass"
      ? { ...unknown("it was never drawn", MORE_ROOM), final: false }
      : finding;
  }
  const png = Buffer.from(shot.data, "base64");
  const picture = decode(png);
  const finding = judge(visit, traffic, seen, picture);
  const after = masked(picture, seen.masks);
  const screenshot = seen.masks.length > 0 ? encode(after) : png;
  const before = readable(baseline?.screenshot);
  if (!before) return { ...finding, screenshot };
  const difference = compare(before, after);
  return { ...withDrift(finding, difference.drift, check.maxDrift), ...difference, screenshot };
}

/** A damaged known-good picture is no fault of the page. */
function readable(png: Buffer | undefined): PNG | undefined {
  try {
    return png && decode(png);
  } catch {
    return undefined;
  }
}

/** Silence is the page's fault only if the browser still answers in another tab. */
async function blame(page: Page, found: string): Promise<Finding> {
  const opened = await within(2 * ANSWER_MS, page.context().newPage());
  return opened === LATE ? overloaded() : { verdict: "fail", found };
}

function overloaded(): Finding {
  return unknown("the browser does not respond", MORE_ROOM);
}

async function resolves(hostname: string): Promise<boolean> {
  if (hostname.startsWith("[") || hostname.endsWith(".localhost")) return true;
  return (await within(ANSWER_MS, lookup(hostname)).catch(() => LATE)) !== LATE;
}

async function within<T>(ms: number, work: Promise<T>): Promise<T | typeof LATE> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<typeof LATE>((resolve) => {
    timer = setTimeout(() => resolve(LATE), ms);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
