import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { probeHttp } from "../../../src/checks/http/url.ts";
import { scrubberOf } from "../../../src/model/secrets.ts";
import { listen } from "../../support/server.ts";

async function site(listener) {
  const server = await listen(createServer(listener));
  onTestFinished(() => server.close());
  return server.port;
}

const probe = (url: string, check = {}) =>
  probeHttp({ url, headers: {}, timeoutMs: 10_000, ...check }, scrubberOf([]));

test("a token is not carried along a redirect to another origin", async () => {
  const seen = [];
  const other = await site((request, response) => response.end(String(seen.push(request.headers))));
  const port = await site((request, response) => {
    seen.push(request.headers);
    response.writeHead(302, { location: `http://127.0.0.1:${other}/` }).end();
  });
  const result = await probe(`http://me:pw@127.0.0.1:${port}/?key=abc`, { headers: { "X-Api-Key": "k" } });
  expect(result.verdict).toBe("pass");
  expect(result.detail).not.toMatch(/pw|abc/);
  expect(seen.map((headers) => [headers["x-api-key"], headers.authorization])).toEqual([
    ["k", `Basic ${btoa("me:pw")}`],
    [undefined, undefined],
  ]);
});

test("an address stands in for the name lookup, and the Host header stays", async () => {
  const port = await site((request, response) => response.end(request.headers.host));
  const check = { address: { ip: "127.0.0.1", port }, contains: "shop.invalid" };
  expect(await probe("http://shop.invalid/", check)).toMatchObject({ verdict: "pass" });
});

test("a redirect passes as it is where its status is the expected one, and a loop fails", async () => {
  const port = await site((_, response) => response.writeHead(301, { location: "/" }).end());
  expect(await probe(`http://127.0.0.1:${port}/`, { status: [301] })).toMatchObject({ verdict: "pass" });
  expect(await probe(`http://127.0.0.1:${port}/`)).toMatchObject({
    verdict: "fail",
    detail: expect.stringContaining("redirects"),
  });
});

test("text beyond the cap is unknown, not a reason to restart", async () => {
  const port = await site((_, response) => response.end(`${"x".repeat(3_000_000)}ok`));
  expect(await probe(`http://127.0.0.1:${port}/`, { contains: "ok" })).toMatchObject({ verdict: "unknown" });
  expect(await probe(`http://127.0.0.1:${port}/`)).toMatchObject({ verdict: "pass" });
});

test("a stray byte and a server's default charset do not hide the text", async () => {
  const page = Buffer.concat([Buffer.from("Alles grün"), Buffer.from([0xfc])]);
  const port = await site((_, response) =>
    response.writeHead(200, { "content-type": "text/html; charset=ISO-8859-1" }).end(page),
  );
  expect(await probe(`http://127.0.0.1:${port}/`, { contains: "grün" })).toMatchObject({ verdict: "pass" });
});

test("a redirect out of HTTP is the answer's fault, not a matter of certificates", async () => {
  const port = await site((_, response) => response.writeHead(302, { location: "app://login" }).end());
  expect(await probe(`http://127.0.0.1:${port}/`)).toMatchObject({
    verdict: "fail",
    stage: "response",
    detail: expect.stringContaining("no http:// or https:// URL"),
  });
});
