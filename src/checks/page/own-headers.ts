import type { CDPSession } from "playwright-core";
import { messageOf } from "../../model/error.ts";
import { withLowerCaseNames } from "../../model/headers.ts";
import type { PageCheck } from "../../model/page.ts";
import { ownHeaders } from "../headers.ts";
import { isOwnOrigin } from "./address.ts";

/**
 * Adds the check's headers to each request for its own origin. Playwright's own ways would
 * carry them along a redirect to anywhere. `refused` resolves if the browser rejects one of them.
 */
export async function sendOwnHeaders(
  session: CDPSession,
  check: PageCheck,
): Promise<{ refused: Promise<void> }> {
  const url = new URL(check.url);
  const own = ownHeaders(check);
  let refuse = (): void => undefined;
  const refused = new Promise<void>((resolve) => {
    refuse = resolve;
  });
  if (Object.keys(own).length === 0) return { refused };
  session.on("Fetch.requestPaused", ({ requestId, request }) => {
    // Set from here, the referrer would follow a redirect to another site with its query intact.
    const { authorization, referer: _leftToBrowser, ...theirs } = withLowerCaseNames(request.headers);
    // A token that the page's script sends is what its API expects.
    const merged = Object.entries({ ...theirs, ...own, ...(authorization && { authorization }) });
    const headers = isOwnOrigin(request.url, url)
      ? merged.map(([name, value]) => ({ name, value }))
      : undefined;
    session.send("Fetch.continueRequest", { requestId, headers }).catch((error) => {
      if (/header/i.test(messageOf(error))) refuse();
    });
  });
  await session.send("Fetch.enable", { patterns: [{ urlPattern: `*://${url.hostname}*` }] });
  return { refused };
}
