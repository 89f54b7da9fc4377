import type { Channel } from "../../model/channel.ts";
import type { Send } from "./channel.ts";
import { failureOf } from "./deadline.ts";

const LOADERS: { [Type in Channel["type"]]: () => Promise<{ send: Send<Type> }> } = {
  webhook: () => import("./webhook.ts"),
  slack: () => import("./slack.ts"),
  discord: () => import("./discord.ts"),
  telegram: () => import("./telegram.ts"),
  ntfy: () => import("./ntfy.ts"),
  email: () => import("./email.ts"),
  pagerduty: () => import("./pagerduty.ts"),
  alertmanager: () => import("./alertmanager.ts"),
  apprise: () => import("./apprise.ts"),
};

/** Never rejects. A channel's code is loaded when it first has something to send. */
export const sendThrough: Send = async (channel, message) => {
  try {
    const { send } = (await LOADERS[channel.type]()) as { send: Send };
    return await send(channel, message);
  } catch (error) {
    return failureOf(error);
  }
};
