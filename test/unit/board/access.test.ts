import { readFileSync, statSync } from "node:fs";
import { fetch } from "undici";
import { expect, test } from "vitest";
import { checkExposure } from "../../../src/board/access.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { scratchDirectory, until } from "../store/support/harness.ts";
import { changeAt, writeNight } from "./night.ts";
import { hear, open } from "./open.ts";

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

test("without the token, a local user gets states and metrics, and no text from the host", async () => {
  const directory = scratchDirectory();
  writeNight(directory, { screenshot: Buffer.from("png") });
  const { get, ask, view } = await open(directory);
  const stranger = { headers: { authorization: "Bearer a-guess-of-16-characters" } };
  const stream = hear(await ask("/events?after=0", stranger));
  changeAt(directory, Date.now(), ({ audit }) => audit({ kind: "notice", text: "payments" }));
  await until(() => stream.text().split("event: view").length > 2);
  const read = async (options?: typeof stranger) => [
    (await get("/view", options)).body,
    (await get("/view?service=web", options)).body,
  ];
  const [body = "", page] = await read(stranger);
  const metrics = await get("/metrics", stranger);

  expect(JSON.parse(body).services.shown[0]).toMatchObject({ name: "api", state: "failing" });
  expect(metrics.body).toContain('heal_service_state{service="api",state="failing"} 1');
  const whole = (await read()).join();
  for (const word of [
    "payments",
    "gave 500",
    "#checkout",
    "reindexing",
    "pg_dump",
    "try restart",
    ".png",
    "1.41",
  ]) {
    expect(whole).toContain(word);
    expect(body + page + stream.text() + metrics.body).not.toContain(word);
  }
  const [picture] = /[0-9a-f]{32}\.png/.exec(whole) ?? [];
  expect((await get(`/pictures/${picture}`, stranger)).status).toBe(401);
  const found = async (options?: typeof stranger) =>
    JSON.parse((await get("/view?filter=gave", options)).body).services.total;
  expect([await found(), await found(stranger)]).toEqual([1, 0]);
  expect((await view()).locked).toBeUndefined();
});

test("the board's own token is private, waits for the state directory, and outlives the board", async () => {
  const directory = new StateDirectory(scratchDirectory().path("later"));
  const first = await open(directory);
  directory.prepare();
  await first.get("/", { headers: {} });
  const file = directory.path("board-token");
  expect(readFileSync(file, "utf8")).toMatch(/^[0-9a-f]{64}\n$/);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect((await open(directory)).ownToken).toBe(first.ownToken);
  expect((await open(scratchDirectory())).ownToken).not.toBe(first.ownToken);
});

test("the token can be typed into a form, which leads back to the page that was asked for", async () => {
  const { url, get } = await open(scratchDirectory(), { token: TOKEN });
  expect((await get('/?service="><b>')).body).toContain('action="sign-in?service=%22%3E%3Cb%3E"');
  const post = (token: string) =>
    fetch(`${url}heal/sign-in?service=api`, {
      ...{ method: "POST", redirect: "manual", headers: { "x-forwarded-proto": "https" } },
      body: new URLSearchParams({ token }),
    });
  for (const wrong of ["", `${TOKEN}x`, TOKEN.repeat(500)]) expect((await post(wrong)).status).toBe(401);
  const { status, headers } = await post(` ${TOKEN}\n`);
  expect([status, headers.get("location")]).toEqual([303, "./?service=api"]);
  expect(headers.get("set-cookie")).toMatch(/; Secure$/);
});

test("it only reads, serves no other file of the state, and forbids foreign content", async () => {
  const directory = scratchDirectory();
  directory.write("channels.json", "{}");
  const { get } = await open(directory);
  expect((await get("/", { method: "POST" })).status).toBe(405);
  for (const path of [
    "/channels.json",
    "/board-token",
    "/pictures/../channels.json",
    "/pictures/deploy.json",
  ])
    expect((await get(path)).status, path).toBe(404);
  expect((await get("/")).headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'self';/,
  );
});

test("a port that is taken names its cure", async () => {
  const { url } = await open(scratchDirectory());
  await expect(open(scratchDirectory(), { port: Number(new URL(url).port) })).rejects.toThrow("--port");
});
