import { HealError } from "../model/error.ts";
import { MESSAGE_EVENTS } from "../model/message.ts";
import type { Policy } from "../model/policy.ts";
import { withAutohealSettings } from "./autoheal.ts";
import { buildPolicy } from "./build.ts";
import { type ChannelInput, channel } from "./schema/channels.ts";
import { POLICY_VERSION } from "./schema/policy.ts";

/** The policy where there is no file. It reads autoheal's variables, so that a change of image is the whole move. */
export function embeddedPolicy(env: NodeJS.ProcessEnv): Policy {
  const notify = env.WEBHOOK_URL ? [webhookOf(env.WEBHOOK_URL, env.WEBHOOK_JSON_KEY || "content")] : [];
  return withAutohealSettings(buildPolicy({ version: POLICY_VERSION, notify }, new Map()), env);
}

function webhookOf(url: string, key: string): ChannelInput {
  const host = URL.parse(url)?.hostname ?? "";
  // These two need their own escaping, or a log line could mention everyone.
  const type = /(^|\.)discord(app)?\.com$/.test(host)
    ? "discord"
    : host === "hooks.slack.com"
      ? "slack"
      : "webhook";
  // autoheal tells of every restart.
  const { data } = channel.safeParse({
    type,
    url,
    events: [...MESSAGE_EVENTS],
    ...(type === "webhook" && { text_key: key }),
  });
  if (data) return data;
  throw new HealError(
    "invalid-policy",
    "WEBHOOK_URL is not an http:// or https:// URL, or WEBHOOK_JSON_KEY is no usable key.",
    "Mend the variable, or unset it.",
  );
}
