import { expect, test } from "vitest";
import { checkExposure } from "../../../src/board/access.ts";
import { scratchDirectory } from "../store/support/harness.ts";
import { open } from "./open.ts";

const TOKEN = "0123456789abcdef0123";
const PATHS = ["/", "/view", "/events", "/metrics", "/pictures/a.png"];

test.each([
  ["0.0.0.0", undefined, "needs a token"],
  ["::", undefined, "needs a token"],
  ["board.example", TOKEN, "needs an IP address"],
  ["127.0.0.1", "short", "16 or more"],
  ["127.0.0.1", "", "16 or more"],
])("listening on %s with the token %s is refused", (address, token, problem) => {
  expect(() => checkExposure(address, token)).toThrow(problem);
});

test("without a token, only loopback names are answered", async () => {
  const { get } = await open(scratchDirectory());
  const statusOf = async (host: string, path = "/") => (await get(path, { headers: { host } })).status;
  for (const host of ["localhost:1", "127.0.0.1", "[::1]:9466"]) expect(await statusOf(host), host).toBe(200);
  for (const host of ["shop.example", "127.0.0.1.shop.example", "localhost.shop.example:9466"])
    for (const path of PATHS) expect(await statusOf(host, path), host + path).toBe(403);
});

test("a token comes as a header, or once in the URL and then as a cookie", async () => {
  const { get } = await open(scratchDirectory(), { token: TOKEN });
  for (const path of [...PATHS, "/?token=wrong"]) expect((await get(path)).status, path).toBe(401);
  expect((await get("/metrics", { headers: { authorization: `Bearer ${TOKEN}x` } })).status).toBe(401);
  expect((await get("/metrics", { headers: { authorization: `Bearer ${TOKEN}` } })).status).toBe(200);

  const { status, headers } = await get(`/?token=${TOKEN}`);
  const [cookie = ""] = headers["set-cookie"] ?? [];
  expect([status, headers.location]).toEqual([303, "./"]);
  expect(cookie).toContain("HttpOnly");
  expect(cookie).not.toContain(TOKEN);
  expect((await get("/view", { headers: { cookie: `a=b; ${cookie.split(";")[0]}` } })).status).toBe(200);
});

test("it only reads, serves no other file of the state, and forbids foreign content", async () => {
  const directory = scratchDirectory();
  directory.write("channels.json", "{}");
  const { get } = await open(directory);
  expect((await get("/", { method: "POST" })).status).toBe(405);
  for (const path of ["/channels.json", "/pictures/../channels.json", "/pictures/deploy.json"])
    expect((await get(path)).status, path).toBe(404);
  expect((await get("/")).headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'self';/,
  );
});

test("a port that is taken names its cure", async () => {
  const { url } = await open(scratchDirectory());
  await expect(open(scratchDirectory(), { port: Number(new URL(url).port) })).rejects.toThrow("--port");
});
