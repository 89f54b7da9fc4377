import type { Send } from "./channel.ts";
import { post } from "./post.ts";

export const send: Send<"webhook"> = ({ url, headers }, { id, event, incident, host, service, text, atMs }) =>
  post({
    url,
    headers,
    json: { event, incident, host, service, text, id, at: new Date(atMs).toISOString() },
  });
