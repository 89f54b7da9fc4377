import { beforeAll, describe, expect, test } from "vitest";
import { checkPages } from "../../src/checks/page/page.ts";
import type { PageResult } from "../../src/model/page.ts";
import { BROKEN } from "../fixtures/pages/broken.ts";
import type { Case } from "../fixtures/pages/parts.ts";
import { checkOf } from "../fixtures/pages/site.ts";
import { SOUND } from "../fixtures/pages/sound.ts";
import { SETTING, startSites } from "./page-sites.ts";

const SHORT_TIMEOUT_MS = 1500;
/** The last are the slowest, and so go first. */
const WAITING = BROKEN.filter(({ waits }) => waits).reverse();
const PROMPT = [...BROKEN, ...SOUND].filter(({ waits }) => !waits);
const { site } = await startSites();

async function judgeAll(cases: Case[], timeoutMs: number): Promise<PageResult[]> {
  const releaseOf = ({ before, check }: Case): string => JSON.stringify([before, check?.mask]);
  const compared = [
    ...new Map(cases.filter(({ before }) => before).map((each) => [releaseOf(each), each])).values(),
  ];
  const known = await checkPages(
    compared.map(({ before = "", check }) => ({ check: checkOf(site.add(before), check) })),
    SETTING,
  );
  const pages = cases.map((each) => ({
    check: checkOf(site.add(each.html, each.status), { timeoutMs, ...each.check }),
    baseline: known[compared.map(releaseOf).indexOf(releaseOf(each))],
  }));
  return checkPages(pages, SETTING);
}

describe("a page", { concurrent: false }, () => {
  let results: PageResult[];
  beforeAll(async () => {
    results = (await Promise.all([judgeAll(WAITING, SHORT_TIMEOUT_MS), judgeAll(PROMPT, 15_000)])).flat();
  }, 300_000);

  for (const [index, each] of [...WAITING, ...PROMPT].entries()) {
    const verdict = BROKEN.includes(each) ? "fail" : "pass";
    test(`${each.name}: ${verdict}`, () => {
      expect(results[index]).toMatchObject({ verdict, detail: expect.stringMatching(each.reason) });
      expect(results[index]?.diff !== undefined).toBe(each.before !== undefined);
    });
  }
});
