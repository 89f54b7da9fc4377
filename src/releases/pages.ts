import { fingerprint } from "../model/fingerprint.ts";
import type { PageCheck, PageResult } from "../model/page.ts";
import type { Service } from "../model/policy.ts";
import type { ReleaseTools } from "./tools.ts";

/** A picture is comparable only with one of the same page, window and masks. */
export function pageKey({ url, viewport, mask }: PageCheck): string {
  return fingerprint(JSON.stringify([url, viewport, mask]));
}

/** Judges a service's pages against the latest known-good release that has them. */
export async function judgePages(service: Service, tools: ReleaseTools): Promise<PageResult[]> {
  if (service.pages.length === 0) return [];
  const { releaseStore } = tools;
  const releases = releaseStore.releases(service.name).map(({ release }) => release);
  const pages = service.pages.map((check) => {
    const key = pageKey(check);
    const release = releases.find(({ pageErrors }) => pageErrors[key]);
    return {
      check,
      baseline: release && {
        errors: release.pageErrors[key] ?? [],
        traits: release.pageTraits?.[key],
        screenshot: releaseStore.screenshot(release, key),
      },
    };
  });
  return tools.checkPages(pages, tools.signal);
}
