import { findBrowser, launchBrowser, type NoBrowser } from "../../checks/page/browser.ts";
import type { Policy } from "../../model/policy.ts";
import { type Finding, fine, problem } from "./finding.ts";

export async function checkBrowser(policy: Policy): Promise<Finding[]> {
  if (policy.services.every(({ pages }) => pages.length === 0))
    return [fine("No service has pages, so none is needed.")];
  const found = await findBrowser(policy.browser, process.env);
  if ("problem" in found) return [unusable(found)];
  const browser = await launchBrowser(found.path, []);
  if ("problem" in browser) return [unusable(browser)];
  try {
    // A browser can start and still be unable to make a renderer.
    await (await browser.newPage()).setContent("<p>heal</p>");
    return [fine(`${found.path} (${browser.version()}) starts and shows a page.`)];
  } finally {
    await browser.close();
  }
}

function unusable(why: NoBrowser): Finding {
  return problem(`Pages cannot be checked: ${why.problem}.`, why.cure);
}
