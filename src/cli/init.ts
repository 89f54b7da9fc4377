import { probeHttp } from "../checks/http.ts";
import { ownContainerIds } from "../docker/own-container.ts";
import { type Draft, draftServices } from "../incident/draft.ts";
import { HealError } from "../model/error.ts";
import { scrubberOf } from "../model/secrets.ts";
import { SECOND } from "../model/time.ts";
import { openEngine } from "./engine.ts";
import { policyText } from "./init-text.ts";
import type { GlobalOptions } from "./options.ts";
import { print, printJson } from "./output.ts";

export async function initCommand(options: GlobalOptions): Promise<number> {
  const snapshot = await openEngine().reader.snapshot((listed) => listed);
  const drafts = draftServices(snapshot, ownContainerIds());
  if (drafts.length === 0) {
    throw new HealError(
      "nothing-to-watch",
      "No container is running, so there is no policy to write.",
      "Start your services, then run `heal init` again.",
    );
  }
  const answering = new Set((await Promise.all(drafts.map(answeringUrl))).filter((url) => url !== undefined));
  const text = policyText(drafts, answering);
  if (options.json) printJson({ policy: text });
  else print([text]);
  return 0;
}

/** Only a URL that passes now becomes a check: any other would have heal restart a sound container. */
async function answeringUrl({ urls }: Draft): Promise<string | undefined> {
  for (const url of urls) {
    const { verdict } = await probeHttp({ url, headers: {}, timeoutMs: 2 * SECOND }, scrubberOf([]));
    if (verdict === "pass") return url;
  }
  return undefined;
}
