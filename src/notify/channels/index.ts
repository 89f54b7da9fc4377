import type { Send } from "./channel.ts";

/** A channel's code is loaded when it first has something to send. */
export const sendThrough: Send = async (channel, message) => {
  switch (channel.type) {
    case "webhook":
      return (await import("./webhook.ts")).send(channel, message);
  }
};
