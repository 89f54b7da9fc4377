import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { isSilent } from "../../../src/checks/http/front.ts";
import { probeHttp } from "../../../src/checks/http/url.ts";
import { scrubberOf } from "../../../src/model/secrets.ts";
import { closedPort, rawSite, secureSite, site, socketServer } from "./servers.ts";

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

test("a server that is frozen is told from one that waits for its upstream", async () => {
  const ports = [await socketServer(() => undefined), await site(() => undefined), await closedPort()];
  const silent = ports.map((port, index) =>
    isSilent({ url: `http://127.0.0.1:${port}/`, headers: {}, timeoutMs: index === 0 ? 200 : 10_000 }),
  );
  expect(await Promise.all(silent)).toEqual([true, false, false]);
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

const at = (port: number, check = {}) => probe(`http://127.0.0.1:${port}/`, check);
const ok = (_, response) => response.end("ok");

describe("a reply that curl or a browser takes passes", () => {
  const encoded = (name, body) =>
    Buffer.concat([Buffer.from(`HTTP/1.1 200 OK\r\nContent-Encoding: ${name}\r\n\r\n`), body]);
  test.each([
    ["a long header", `HTTP/1.1 200 OK\r\nX-Policy: ${"a".repeat(200_000)}\r\n\r\nok`],
    ["one bare LF", "HTTP/1.1 200 OK\r\nServer: old\nContent-Length: 2\r\n\r\nok"],
    ["only bare LFs", "HTTP/1.0 200 OK\nServer: old\n\nok"],
    ["no reason phrase", "HTTP/1.1 200\r\n\r\nok"],
    ["a folded header", "HTTP/1.1 200 OK\r\nX-A: b\r\n c\r\n\r\nok"],
    ["a control character in a header", "HTTP/1.1 200 OK\r\nX-A: b\x01\r\n\r\nok"],
    ["its length twice", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok"],
    ["a space in a header's name", "HTTP/1.1 200 OK\r\nX A : b\r\n\r\nok"],
    [
      "a length and chunks",
      "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n",
    ],
    ["bytes after the body", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok\r\nmore"],
    ["early hints first", "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\n\r\nok"],
    ["gzip", encoded("gzip", gzipSync("ok"))],
    ["deflate", encoded("deflate", deflateSync("ok"))],
    ["brotli", encoded("br", brotliCompressSync("ok"))],
  ])("%s", async (_, reply) => {
    const port = await rawSite(reply);
    for (const check of [{}, { contains: "ok" }]) {
      const { verdict, detail } = await at(port, check);
      expect(verdict, detail).toBe("pass");
    }
  });

  test("a redirect that sets a cookie", async () => {
    const port = await site(({ headers }, response) =>
      headers.cookie === "mine=1; seen=1"
        ? response.end()
        : response.writeHead(302, { "set-cookie": "seen=1; HttpOnly", location: "/" }).end(),
    );
    expect(await at(port, { headers: { Cookie: "mine=1" } })).toMatchObject({ verdict: "pass", status: 200 });
  });

  test("a server that wants Accept", async () => {
    const port = await site(({ headers }, response) => response.writeHead(headers.accept ? 200 : 406).end());
    expect(await at(port)).toMatchObject({ verdict: "pass" });
  });

  test("a stream with no end", async () => {
    const port = await site((_, response) => response.write("data: ok\n\n"));
    expect(await at(port)).toMatchObject({ verdict: "pass" });
    expect(await at(port, { contains: "ok" })).toMatchObject({ verdict: "pass" });
    expect(await at(port, { contains: "no", timeoutMs: 200 })).toMatchObject({
      verdict: "fail",
      timedOut: true,
    });
  });

  test.each([
    ["an encoding that heal lacks", encoded("zstd", Buffer.of(1, 2))],
    ["a body that is not what its encoding says", encoded("gzip", Buffer.from("plain text"))],
    ["a body that unpacks to 50 MB", encoded("gzip", gzipSync(Buffer.alloc(50_000_000)))],
    ["headers past the limit", `HTTP/1.1 200 OK\r\nX-A: ${"a".repeat(300_000)}\r\n\r\nok`],
  ])("and %s is unknown", async (_, reply) => {
    expect(await at(await rawSite(reply), { contains: "ok" })).toMatchObject({ verdict: "unknown" });
  });
});

test.each([
  ["no reply", "", {}],
  ["a reply that is no HTTP", "Segmentation fault\n", {}],
  ["an error with odd headers", "HTTP/1.1 503 No\nX A: b\n\nok", {}],
  ["a body cut before the text", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\no", { contains: "ok" }],
])("%s fails", async (_, reply, check) => {
  expect(await at(await rawSite(reply), check)).toMatchObject({ verdict: "fail", stage: "response" });
});

test("a closed port fails at the connection", async () => {
  const port = await closedPort();
  expect(await at(port)).toMatchObject({
    kind: "url",
    verdict: "fail",
    stage: "connect",
    port,
    timedOut: false,
  });
});

test("an answer that came while heal itself was held up is no timeout", async () => {
  const port = await site((_, response) => {
    response.end();
    setImmediate(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500));
  });
  expect(await at(port, { timeoutMs: 1000 })).toMatchObject({ verdict: "pass" });
});

describe("a redirect to another host", () => {
  test.each([
    [undefined, "unknown", 0],
    [["status.example"], "unknown", 0],
    [["localhost"], "pass", 1],
    [true, "pass", 1],
  ])("with redirects: %j is %s", async (redirects, verdict, requests) => {
    let asked = 0;
    const other = await site((_, response) => response.end(`${asked++}`));
    const port = await site((_, response) =>
      response.writeHead(302, { location: `http://localhost:${other}/` }).end(),
    );
    expect(await at(port, { redirects })).toMatchObject({ verdict });
    expect(asked).toBe(requests);
  });

  test.each([
    ["shop.invalid", "www.shop.invalid"],
    ["www.shop.invalid", "shop.invalid"],
  ])("is not meant by one from %s to %s, which keeps the address", async (from, to) => {
    const port = await site(({ headers }, response) =>
      headers.host === to ? response.end() : response.writeHead(301, { location: `http://${to}/` }).end(),
    );
    const result = await probe(`http://${from}/`, { address: { ip: "127.0.0.1", port } });
    expect(result.verdict, result.detail).toBe("pass");
  });
});

describe("a certificate", () => {
  test.each([
    ["that heal does not trust is unknown", {}, () => undefined, "unknown", /does not trust.*`tls/],
    ["passes with its authority", {}, (ca) => ({ ca }), "pass", /200/],
    ["passes unverified", {}, () => ({ verify: false }), "pass", /200/],
    ["is unknown while the authority's file is gone", {}, () => ({ ca: "/gone.pem" }), "unknown", /gone.pem/],
    ["that has expired fails", { expired: true }, (ca) => ({ ca }), "fail", /expired/],
    ["that has expired fails, trusted or not", { expired: true }, () => undefined, "fail", /expired/],
    ["that heal should show is unknown", { requestCert: true }, (ca) => ({ ca }), "unknown", /required/],
  ])("%s", async (_, options, trust, verdict, detail) => {
    const { port, ca } = await secureSite(ok, options);
    const result = await probe(`https://127.0.0.1:${port}/`, { tls: trust(ca) });
    expect(result).toMatchObject({ verdict, detail: expect.stringMatching(detail) });
  });

  test("for another name is unknown", async () => {
    const { port, ca } = await secureSite(ok);
    const check = { tls: { ca }, address: { ip: "127.0.0.1", port } };
    expect(await probe("https://shop.invalid/", check)).toMatchObject({ verdict: "unknown", stage: "tls" });
  });

  test("is not what a port that speaks plain HTTP lacks: the check is wrong", async () => {
    expect(await probe(`https://127.0.0.1:${await site(ok)}/`)).toMatchObject({ verdict: "unknown" });
  });
});
