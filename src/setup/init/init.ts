import { probeHttp } from "../../checks/http/url.ts";
import { ownContainerIds } from "../../docker/own-container.ts";
import type { EngineReader } from "../../docker/reader.ts";
import { HealError } from "../../model/error.ts";
import { scrubberOf } from "../../model/secrets.ts";
import { SECOND } from "../../model/time.ts";
import { type Draft, draftServices } from "./draft.ts";
import { policyText } from "./text.ts";

export async function draftPolicy(reader: EngineReader): Promise<string> {
  const snapshot = await reader.snapshot((listed) => listed);
  const drafts = draftServices(snapshot, ownContainerIds());
  if (drafts.length === 0) {
    throw new HealError(
      "nothing-to-watch",
      "No container is running, so there is no policy to write.",
      "Start your services, then run `heal init` again.",
    );
  }
  const answering = new Set((await Promise.all(drafts.map(answeringUrl))).filter((url) => url !== undefined));
  return policyText(drafts, answering);
}

/** Only a URL that passes now becomes a check: any other would have heal restart a sound container. */
async function answeringUrl({ urls }: Draft): Promise<string | undefined> {
  for (const url of urls) {
    const { verdict } = await probeHttp({ url, headers: {}, timeoutMs: 2 * SECOND }, scrubberOf([]));
    if (verdict === "pass") return url;
  }
  return undefined;
}
