import type { Channel } from "../model/channel.ts";
import { HealError } from "../model/error.ts";
import { MESSAGE_EVENTS } from "../model/message.ts";
import { url as urlField } from "./schema/http.ts";

/** The channels that autoheal's variables name. Like autoheal, they tell of every restart. */
export function autohealChannels(env: NodeJS.ProcessEnv): Channel[] {
  const webhook = urlIn(env, "WEBHOOK_URL");
  const apprise = urlIn(env, "APPRISE_URL");
  const channels: Channel[] = [];
  if (webhook) channels.push(webhookChannel(webhook, env.WEBHOOK_JSON_KEY?.trim() || undefined));
  if (apprise) channels.push({ type: "apprise", url: apprise });
  return channels.map((channel) => ({ ...channel, events: [...MESSAGE_EVENTS] }));
}

/** Slack's and Discord's own channels send the same key, and also keep markup in a log line inert. */
function webhookChannel(url: string, key: string | undefined): Channel {
  const { hostname, pathname } = new URL(url);
  const isDiscord = /(^|\.)discord(app)?\.com$/.test(hostname);
  const speaksSlack = hostname === "hooks.slack.com" || (isDiscord && /\/slack\/?$/.test(pathname));
  const textKey = key ?? (speaksSlack ? "text" : "content");
  if (textKey === "text" && hostname === "hooks.slack.com" && pathname.startsWith("/services/"))
    return { type: "slack", url };
  if (textKey === "content" && isDiscord && !speaksSlack) return { type: "discord", url };
  return { type: "webhook", url, headers: {}, textKey, textOnly: true };
}

function urlIn(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const typed = env[name]?.trim();
  if (!typed) return undefined;
  // autoheal hands it to curl, which takes `apprise:8000/notify` for HTTP.
  const { data } = urlField.safeParse(/^[\w.-]+(?::\d+)?\/(?!\/)/.test(typed) ? `http://${typed}` : typed);
  if (data) return data;
  throw new HealError(
    "invalid-policy",
    `${name} is not an http:// or https:// URL.`,
    "Mend the variable, or unset it.",
  );
}
