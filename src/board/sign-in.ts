import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";

const LONGEST_FORM_BYTES = 4096;
const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
form { display: grid; gap: 12px; max-width: 22rem; margin: 18vh auto 0; padding: 0 16px }
h1, p { margin: 0 } h1 { font-size: 22px }
input, button { padding: 9px 12px; border: 1px solid #8888; border-radius: 8px; font: inherit }
button { border: 0; background: #14704f; color: #fff; cursor: pointer }
[role=alert] { color: light-dark(#b9281f, #ff8d82) }`;
const POLICY = `default-src 'none'; style-src 'sha256-${createHash("sha256").update(STYLE).digest("base64")}'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`;

/** Needs no other file, since a configured token guards those too. The form goes back to the address that was asked for. */
export function sendSignIn(response: ServerResponse, query: URLSearchParams, wasWrong: boolean): void {
  response
    .writeHead(401, {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": POLICY,
      "www-authenticate": "Bearer",
    })
    .end(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>heal</title>
<style>${STYLE}</style>
<form method="post" action="sign-in${searchOf(query).replaceAll("&", "&amp;")}">
<h1>heal</h1>
${wasWrong ? '<p role="alert">That is not this board\'s token.</p>' : ""}
<label for="token">The board's token</label>
<input id="token" name="token" type="password" autocomplete="current-password" required autofocus>
<button>Open the board</button>
</form>
</html>
`);
}

/** The query without the token, percent-encoded. */
export function searchOf(query: URLSearchParams): string {
  const rest = new URLSearchParams([...query].filter(([name]) => name !== "token"));
  return rest.size > 0 ? `?${rest}` : "";
}

/** Empty for a body that is too long to be the form. */
export async function postedToken(request: IncomingMessage): Promise<string> {
  let body = "";
  for await (const chunk of request.setEncoding("utf8").iterator({ destroyOnReturn: false })) {
    body += chunk;
    if (body.length > LONGEST_FORM_BYTES) return "";
  }
  return new URLSearchParams(body).get("token") ?? "";
}
