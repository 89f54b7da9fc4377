import { afterAll } from "vitest";
import type { PageSetting } from "../../src/checks/page/page.ts";
import { scrubberOf } from "../../src/model/secrets.ts";
import { type Site, startSite } from "../fixtures/pages/site.ts";

export const SETTING: PageSetting = { scrub: scrubberOf([]), signal: new AbortController().signal };

/** The site under test and another party's, for all the tests of one file. */
export async function startSites(): Promise<{ site: Site; other: Site }> {
  const other = await startSite();
  const site = await startSite(other);
  afterAll(() => {
    site.close();
    other.close();
  });
  return { site, other };
}
