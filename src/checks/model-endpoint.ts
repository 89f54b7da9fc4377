import type { Dispatcher } from "undici";
import { basicAuthorization } from "../model/secrets.ts";

/** One request to an OpenAI-compatible endpoint, whose URL may or may not end in `route`. Gives the reply's text. */
export async function postToModel(
  dispatcher: Dispatcher,
  { url, model, apiKey }: { url: string; model: string; apiKey?: string },
  route: "/chat/completions" | "/embeddings",
  fields: object,
): Promise<string> {
  const { origin, pathname, search, username, password } = new URL(url);
  const login = apiKey ? { authorization: `Bearer ${apiKey}` } : basicAuthorization(username, password);
  const { statusCode, body } = await dispatcher.request({
    origin,
    path: pathname.replace(new RegExp(`(?:${route})?/?$`), route) + search,
    method: "POST",
    headers: { "content-type": "application/json", "user-agent": "heal", ...login },
    body: JSON.stringify({ model, ...fields }),
  });
  const text = await body.text();
  if (statusCode === 200) return text;
  throw new Error([`the endpoint gave ${statusCode}`, explanationIn(text)].filter(Boolean).join(": "));
}

/** The reason in an error reply, not yet scrubbed. Servers differ in where they put it. */
function explanationIn(reply: string): string | undefined {
  try {
    const { error, message, detail } = [JSON.parse(reply)].flat()[0];
    return [error?.message, error, message, detail]
      .find((each) => typeof each === "string")
      ?.replace(/\.$/, "");
  } catch {
    // A proxy's HTML page explains nothing.
    return undefined;
  }
}
