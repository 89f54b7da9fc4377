import { lookup } from "node:dns/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserContext, CDPSession, Page } from "playwright-core";
import type { PNG } from "pngjs";
import { messageOf } from "../../model/error.ts";
import type { PageResult } from "../../model/page.ts";
import { formatSpan } from "../../model/time.ts";
import { showing } from "./content.ts";
import { type Finding, judge, judgeLoadFailure, unknown, withDrift } from "./judgement.ts";
import { isCode, type Observation, type Subject, type Traffic } from "./observation.ts";
import { sendOwnHeaders } from "./own-headers.ts";
import { compare, decode, encode, masked } from "./picture.ts";
import { holdStill, invalidSelector, type Survey, survey, watchFromStart } from "./script.ts";
import { watchTraffic } from "./traffic.ts";
import { isSettled, type Progress, pollMs, progressOf } from "./waiting.ts";

/** What one question to the browser may take beyond the page's time. */
const ANSWER_MS = 3000;
const OPENING_MS = 20_000;
const MORE_ROOM = "Check this host's load, and that it has 500 MB of memory free.";
const LATE = Symbol("late");

export type Take = Finding & Pick<PageResult, "screenshot" | "diff" | "drift"> & { seen?: Observation };

interface Visit extends Subject {
  page: Page;
  session: CDPSession;
  traffic(): Traffic;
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
  const session = await context.newCDPSession(page);
  const invalid = await evaluate(session, invalidSelector, [...check.require, ...check.mask]);
  if (invalid !== undefined)
    return unknown(`"${invalid}" is not a CSS selector`, "Correct it in the policy.");

  const crashed = new Promise<Finding>((resolve) => {
    page.on("crash", () => resolve(unknown("the browser crashed", MORE_ROOM)));
  });
  const url = new URL(check.url);
  url.username = "";
  url.password = "";
  const traffic = await watchTraffic(page, session, url);
  await page.addInitScript(watchFromStart);
  const { refused } = await sendOwnHeaders(session, check);
  const unsent = refused.then(() =>
    unknown("the browser will not send one of its `headers`", "Remove it; in place of Host, set `address`."),
  );
  const visit = { ...subject, page, session, traffic, deadlineMs: performance.now() + check.timeoutMs };
  const watched = load(visit, url).then((failure) => failure ?? watch(visit));
  return Promise.race([watched, crashed, unsent]);
}

async function load({ page, check, baseline, traffic }: Visit, url: URL): Promise<Finding | undefined> {
  try {
    await page.goto(url.href, { waitUntil: "commit", timeout: check.timeoutMs });
    return undefined;
  } catch (error) {
    const { status } = traffic();
    if (status >= 400) return { verdict: "fail", found: `gave ${status}` };
    if (status === 204) return { verdict: "fail", found: "is blank: it gave 204" };
    if (messageOf(error).includes("Download is starting")) {
      if (baseline)
        return { verdict: "fail", found: "is a download, and no longer a page", cause: "release" };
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
  const { page, check, deadlineMs } = visit;
  const startMs = performance.now();
  let progress: Progress | undefined;
  const pauseMs = (nowMs: number): number =>
    Math.min(pollMs(nowMs - startMs, progress), Math.max(1, deadlineMs - nowMs));
  for (; ; await sleep(pauseMs(performance.now()))) {
    const isLast = performance.now() >= deadlineMs;
    const surveyed = await look(visit);
    if (surveyed === LATE) {
      // A synchronous request blocks the page just as a loop does.
      const asks = visit.traffic().requests.some(({ kind, state }) => kind === "data" && state === "open");
      const cause = `a script never ends${asks ? ", or waits for a request" : ""}`;
      return blame(page, `does not respond within ${formatSpan(check.timeoutMs)}: ${cause}`);
    }
    if (!surveyed) continue;

    const seen = observe(visit, surveyed, isLast);
    progress = progressOf(progress, judge(visit, seen), seen, visit, performance.now());
    if (!isSettled(progress, performance.now()) && !isLast) continue;

    const taken = await photograph(visit, isLast);
    if (taken && (isLast || taken.final || taken.verdict === "pass")) return taken;
  }
}

function observe({ traffic, check }: Visit, surveyed: Survey, overdue: boolean, picture?: PNG): Observation {
  return { ...traffic(), ...surveyed, shown: showing(surveyed.pieces, check.viewport, picture), overdue };
}

/** Playwright's own `evaluate` first installs a script in the page, and is slow to send a large result. */
async function evaluate<Input, Output>(
  session: CDPSession,
  run: (input: Input) => Output,
  input: Input,
): Promise<Output> {
  const expression = `(${run})(${JSON.stringify(input)})`;
  const { result, exceptionDetails } = await session.send("Runtime.evaluate", {
    expression,
    returnByValue: true,
  });
  if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
  return result.value;
}

/** Gives nothing while the page moves on to another document. */
async function look({ session, check, deadlineMs }: Visit): Promise<Survey | typeof LATE | undefined> {
  const asked = evaluate(session, survey, { require: check.require, mask: check.mask });
  return within(Math.max(deadlineMs - performance.now(), ANSWER_MS), asked).catch((error) => {
    const movedOn = /context was destroyed|cannot find .*context|navigat/i.test(messageOf(error));
    if (movedOn && performance.now() < deadlineMs + ANSWER_MS) return undefined;
    throw error;
  });
}

async function photograph(visit: Visit, overdue: boolean): Promise<Take | undefined> {
  const { session, traffic, check, baseline, deadlineMs } = visit;
  await within(ANSWER_MS, evaluate(session, holdStill, undefined)).catch(() => undefined);
  const surveyed = await look(visit);
  if (!surveyed || surveyed === LATE) return undefined;
  // Playwright's own screenshot waits for the load event, which another party's image can hold up for ever.
  const isBlocked =
    !surveyed.parsed || traffic().requests.some((each) => isCode(each) && each.state === "open");
  const patienceMs = Math.max(deadlineMs - performance.now(), 0) + (isBlocked ? 1 : 2) * ANSWER_MS;
  const shot = await within(patienceMs, session.send("Page.captureScreenshot")).catch(
    (): typeof LATE => LATE,
  );
  if (shot === LATE) {
    // A page that was never drawn is forgiven no file that is late.
    const seen = observe(visit, surveyed, false);
    const finding = judge(visit, seen);
    return finding.verdict === "pass"
      ? { ...unknown("it was never drawn", MORE_ROOM), final: false }
      : { ...finding, seen };
  }
  const png = Buffer.from(shot.data, "base64");
  const picture = decode(png);
  const after = surveyed.masks.length > 0 ? masked(picture, surveyed.masks) : picture;
  const screenshot = after === picture ? png : encode(after);
  const before = baseline?.screenshot?.equals(screenshot) ? after : readable(baseline?.screenshot);
  const difference = before && compare(before, after);
  const seen = { ...observe(visit, surveyed, overdue, picture), drift: difference?.drift };
  const finding = judge(visit, seen);
  if (!difference) return { ...finding, seen, screenshot };
  return { ...withDrift(finding, difference.drift, check.maxDrift), ...difference, seen, screenshot };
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
