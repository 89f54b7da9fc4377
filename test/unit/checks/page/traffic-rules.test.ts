import { describe, expect, test } from "vitest";
import { judge } from "../../../../src/checks/page/judgement.ts";
import type { Exchange } from "../../../../src/checks/page/observation.ts";
import {
  data,
  HEADER,
  judged,
  OPEN,
  SHOP,
  said,
  script,
  seen,
  sheet,
  subjectOf,
  type Text,
  thrown,
} from "./seen.ts";

const shop = (...requests: Exchange[]) => seen(SHOP, { requests });
const bare = (...requests: Exchange[]) => seen(HEADER, { requests });
const ITEMS = data("/api/items");
const ME = data("/me", 401);
const PASSES = /^pass: renders$/;
const REFUSED = { failure: "ERR_CONNECTION_REFUSED" };
const FOOTER: Text = ["Terms, privacy and imprint. ".repeat(10), "landmark"];
const FORMAT_1 = { errors: ["Error: old"] };

describe("requests for data", () => {
  test.for([
    [
      "one that worked gives 500",
      shop(ITEMS),
      shop(data("/api/items", 500)),
      /^fail.*items gave 500, but worked/,
    ],
    ["... gives 404", shop(ITEMS), shop(data("/api/items?page=2", 404)), /^fail.*gave 404/],
    ["... is refused", shop(ITEMS), shop(data("/api/items", REFUSED)), /^fail.*CONNECTION_REFUSED/],
    ["... hangs", shop(ITEMS), shop(data("/api/items", OPEN)), /^fail.*no answer within 15s/],
    [
      "... has a body that the page never reads",
      shop(ITEMS),
      shop(data("/api/items", { ...OPEN, status: 200 })),
      PASSES,
    ],
    ["... stalls after its status", shop(ITEMS), bare(data("/api/items", { ...OPEN, status: 200 })), /^fail/],
    [
      "... is given up by the page",
      shop(ITEMS),
      shop(data("/api/items", { state: "aborted", ms: 5000 })),
      /^fail/,
    ],
    ["... is cancelled at once", shop(ITEMS), shop(data("/api/items", { state: "aborted" })), PASSES],
    [
      "... gets the fallback page",
      shop(ITEMS),
      shop(data("/api/items", { status: 200, body: "html" })),
      /^fail.*HTML/,
    ],
    ["... fails under another id", shop(data("/carts/17")), shop(data("/carts/23", 500)), /^fail/],
    ["... fails and then works", shop(ITEMS), shop(data("/api/items", 500), ITEMS), PASSES],
    ["... gives 409", shop(ITEMS), shop(data("/api/items", 409)), PASSES],
    ["... gives 401", shop(ITEMS), shop(data("/api/items", 401)), /^fail/],
    ["... is no longer made", shop(ITEMS), shop(), PASSES],
    [
      "... gives 401 on a new login page",
      shop(ITEMS),
      seen([{ kind: "field", text: "password" }], { requests: [data("/api/items", 401)] }),
      PASSES,
    ],
    [
      "one that asked for a login gives 502",
      shop(ME),
      shop(data("/me", 502)),
      /^fail.*502, but was answered/,
    ],
    ["... hangs", shop(ME), shop(data("/me", OPEN)), /^fail.*no answer within 15s, but was answered/],
    ["... still asks for it", shop(ME), shop(ME), /^pass/],
    ["... asks for it at the second try", shop(ME), shop(data("/me", 502), ME), /^pass/],
    ["... gives another refusal", shop(ME), shop(data("/me", 404)), /^pass/],
    [
      "one has always failed",
      shop(ITEMS, data("/up", 500)),
      shop(ITEMS, data("/up", 500)),
      /^pass.*up gave 500/,
    ],
    [
      "a new one fails beside one that works",
      shop(ITEMS),
      shop(ITEMS, data("/tips", 500)),
      /^pass.*tips gave 500/,
    ],
    [
      "the only one is new and gives 500",
      shop(ITEMS),
      shop(data("/v2/items", 500)),
      /^fail.*no other request/,
    ],
    ["... gives 404, and the content is lost", shop(ITEMS), bare(data("/v2/items", 404)), /^fail/],
    ["... gives 404, and the content is there", shop(ITEMS), shop(data("/tips", 404)), /^pass/],
    [
      "... goes to the visitor's machine",
      shop(ITEMS),
      bare(data("http://localhost:3000/items", REFUSED)),
      /^fail/,
    ],
    ["a long poll", shop(data("/poll", OPEN)), shop(data("/poll", OPEN)), PASSES],
    [
      "a long poll that was once answered",
      shop(data("/poll", { status: 200, ms: 900 }), data("/poll", OPEN)),
      shop(data("/poll", OPEN)),
      PASSES,
    ],
    [
      "a long poll's handshake hangs",
      shop(data("/poll"), data("/poll", OPEN)),
      shop(data("/poll", OPEN)),
      /^fail/,
    ],
    [
      "a stream",
      shop(data("/feed", { ...OPEN, status: 200 })),
      shop(data("/feed", { ...OPEN, status: 200 })),
      PASSES,
    ],
    [
      "a stream never begins",
      shop(data("/feed", { ...OPEN, status: 200 })),
      shop(data("/feed", OPEN)),
      /^fail/,
    ],
    [
      "its API on a sibling host fails",
      shop(data("//api.shop.example/a")),
      bare(data("//api.shop.example/a", 502)),
      /^fail/,
    ],
    [
      "... and its footer is most of its text",
      seen([...SHOP, FOOTER], { requests: [data("//api.shop.example/a")] }),
      seen([...HEADER, FOOTER], { requests: [data("//api.shop.example/a", 502)] }),
      /^fail.*gave 502, but worked/,
    ],
    [
      "its analytics on one fail",
      shop(data("//stats.shop.example/a")),
      shop(data("//stats.shop.example/a", 502)),
      PASSES,
    ],
    [
      "another party's API fails",
      shop(data("//maps.example/a")),
      bare(data("//maps.example/a", 502)),
      PASSES,
    ],
    [
      "this host's network changes",
      shop(ITEMS),
      shop(data("/api/items", { failure: "ERR_NETWORK_CHANGED" })),
      /^unknown/,
    ],
    ["no known-good release", undefined, shop(data("/api/items", 500)), /^pass.*gave 500/],
    ["a baseline of format 1", FORMAT_1, shop(data("/api/items", 500)), /^pass.*gave 500/],
  ] as const)("%s", ([, before, now, expected]) => {
    expect(said(judged(before, now))).toMatch(expected);
  });

  test("are compared by path at another address of the page", () => {
    const elsewhere = "http://172.18.0.5:3000/";
    const now = seen(SHOP, { homes: [elsewhere], requests: [data(`${elsewhere}api/items`, 500)] });
    expect(said(judged(shop(ITEMS), now))).toMatch(/^fail.*but worked/);
  });

  test("that fail now and then excuse the errors that come and go with them, and no others", () => {
    const subject = subjectOf(shop(ITEMS));
    const taken = (status: number, ...errors: string[]) =>
      seen(SHOP, { requests: [data("/api/items", status)], errors: errors.map((text) => thrown(text)) });
    const conflict = taken(409, "Error: Conflict");
    expect(judge(subject, conflict)).toMatchObject({ verdict: "fail", cause: "flaky" });
    expect(said(judge({ ...subject, earlier: [taken(500, "Error: Server")] }, conflict))).toMatch(
      /^pass.*now and then/,
    );
    expect(judge({ ...subject, earlier: [taken(500, "Error: bug")] }, taken(200, "Error: bug")).verdict).toBe(
      "fail",
    );
  });

  test("pass once each has worked in some take", () => {
    const subject = subjectOf(shop(data("/a"), data("/b")));
    const earlier = [shop(data("/a"), data("/b", 500))];
    expect(judge({ ...subject, earlier }, shop(data("/a", 500), data("/b"))).verdict).toBe("pass");
    expect(judge({ ...subject, earlier }, shop(data("/a"), data("/b", 500))).verdict).toBe("fail");
  });
});

describe("scripts and stylesheets", () => {
  const [gone, cdn] = [script("/stats.js", 404), "https://cdn.example"];
  const failing = (url: string, texts = SHOP) =>
    seen(texts, { requests: [script(url)], errors: [thrown("Error: no", url)] });
  test.for([
    ["one is newly missing", shop(), shop(gone), /^fail: \/stats.js gave 404$/],
    ["... against format 1", FORMAT_1, shop(gone), /^fail/],
    ["... with nothing to compare", undefined, shop(gone), /^pass: renders; \/stats.js gave 404$/],
    [
      "... and the page is blank",
      undefined,
      seen([], { requests: [gone] }),
      /^fail: is blank; \/stats.js gave 404/,
    ],
    ["one was always missing", shop(gone), shop(gone), /^pass.*as in the known-good/],
    [
      "... under another hash",
      shop(script("/s.3f9a1c2b.js", 404)),
      shop(script("/s.77aa01fe.js", 404)),
      /^pass/,
    ],
    ["... and now another is", shop(gone), shop(gone, sheet("/app.css", 404)), /^fail: \/app.css/],
    [
      "... and now a chunk of the same name is",
      shop(script("/c-AAAAAAAA.js", 404), script("/c-BBBBBBBB.js")),
      shop(script("/c-AAAAAAAA.js", 404), script("/c-CCCCCCCC.js", 404)),
      /^fail: \/c-CCCCCCCC.js gave 404; \/c-AAAAAAAA.js gave 404, as in/,
    ],
    ["one hangs", shop(script("/a.js")), shop(script("/a.js", OPEN)), /^fail.*did not load within/],
    ["one has always hung", shop(script("/a.js", OPEN)), shop(script("/a.js", OPEN)), PASSES],
    [
      "one hangs, with nothing to compare",
      undefined,
      { ...shop(script("/a.js", OPEN)), overdue: true },
      /^pass.*did not load/,
    ],
    [
      "the bundle is empty",
      shop(script("/a.js")),
      bare(script("/a.js", { status: 200, body: "empty" })),
      /^fail.*is empty/,
    ],
    [
      "an unused script is emptied",
      shop(script("/a.js")),
      shop(script("/a.js", { status: 200, body: "empty" })),
      PASSES,
    ],
    [
      "a bundle on a CDN is missing",
      shop(),
      shop(script(`${cdn}/index-BqXzkPw1.js`, 404)),
      /^fail.*gave 404/,
    ],
    [
      "... and blocked for that",
      shop(),
      shop(script(`${cdn}/index-BqXzkPw1.js`, { failure: "ERR_BLOCKED_BY_ORB" })),
      /^fail/,
    ],
    [
      "... under this release's name",
      shop(script(`${cdn}/v1/app.js`)),
      shop(script(`${cdn}/v2/app.js`, 404)),
      /^fail/,
    ],
    [
      "... and throws",
      shop(script(`${cdn}/v1/app.js`)),
      failing(`${cdn}/v2/app.js`),
      /^fail: throws a new error/,
    ],
    [
      "... and takes the content along",
      shop(script(`${cdn}/app.js`)),
      failing(`${cdn}/app.js`, HEADER),
      /^fail: throws/,
    ],
    [
      "... is async",
      shop(),
      { ...failing(`${cdn}/page-3f9a1c2b.js`), needed: [], written: [`${cdn}/page-3f9a1c2b.js`] },
      /^fail: throws/,
    ],
    ["... against format 1", FORMAT_1, failing(`${cdn}/index-BqXzkPw1.js`), PASSES],
    [
      "its CDN is down",
      shop(script(`${cdn}/v1/app.js`)),
      shop(script(`${cdn}/v2/app.js`, 503)),
      /^unknown.*waits for/,
    ],
    ["a widget throws", shop(script(`${cdn}/widget.js`)), failing(`${cdn}/widget.js`), PASSES],
    ["a widget is missing", shop(script(`${cdn}/widget.js`)), shop(script(`${cdn}/widget.js`, 404)), PASSES],
    ["a widget's own chunk throws", shop(), { ...failing(`${cdn}/frame.3f9a1c2b.js`), needed: [] }, PASSES],
  ] as const)("%s", ([, before, now, expected]) => {
    expect(said(judged(before, now))).toMatch(expected);
  });
});

describe("errors", () => {
  const caught = (text: string) => ({ errors: [thrown(text, "/app.js", true)] });
  const away = { requests: [script("//ads.example/a.js", REFUSED)] };
  const undefinedName = { ...away, errors: [thrown("ReferenceError: basket is not defined")] };
  test.for([
    [
      "an old one of format 1",
      FORMAT_1,
      seen(SHOP, { errors: [thrown("Error: old")] }),
      /^pass.*as the known-good/,
    ],
    ["a new one against format 1", FORMAT_1, seen(SHOP, { errors: [thrown("Error: new")] }), /^fail/],
    [
      "a caught crash takes the content",
      shop(),
      seen(HEADER, caught("TypeError: no price")),
      /^fail.*logs a new error/,
    ],
    ["... leaves it", shop(), seen(SHOP, caught("TypeError: no price")), PASSES],
    [
      "... was logged before",
      seen(SHOP, caught("TypeError: no price")),
      seen(HEADER, caught("TypeError: no price")),
      PASSES,
    ],
    ["a smaller page logs on purpose", shop(), seen(HEADER, caught("Error: not signed in")), PASSES],
    ["one follows a blocked tag", seen(SHOP, away), seen(SHOP, undefinedName), /^pass.*another site is away/],
    ["... but the content is lost", seen(SHOP, away), seen(HEADER, undefinedName), /^fail/],
  ] as const)("%s", ([, before, now, expected]) => {
    expect(said(judged(before, now))).toMatch(expected);
  });
});

test.for([
  ["a file", "/stats.js", shop(script("/stats.js?v=2", 404))],
  ["a request, by pattern", "/api/*/avatar", shop(data("/api/7/avatar", 500))],
  ["an error", "ResizeObserver", seen(SHOP, { errors: [thrown("Error: ResizeObserver loop")] })],
  ["a script's errors", "/chat.js", seen(SHOP, { errors: [thrown("Error: no", "/chat.js")] })],
  [
    "what follows from a file",
    "/stats.js",
    seen(SHOP, {
      requests: [script("/stats.js", 404)],
      errors: [thrown("ReferenceError: track is not defined")],
    }),
  ],
  ["an error screen", "Not Found", seen(["404 Not Found"])],
] as const)("`ignore` spares %s, and nothing else", ([, pattern, now]) => {
  const before = shop(data("/api/3/avatar"));
  expect(judged(before, now, [pattern]).verdict).toBe("pass");
  expect(judged(before, now, ["/other"]).verdict).toBe("fail");
});
