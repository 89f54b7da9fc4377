import { expect, test } from "vitest";
import { CONTENT, HEADER, HOME, judged, SHOP, said, script, seen, type Text } from "./seen.ts";

const TRACE = ["TypeError: no price", "at total (/app/basket.js:14:22)", "at run (/app/main.js:3:1)"];
const FATAL = "Fatal error: Allowed memory size exhausted in /www/index.php on line 3";
const PROSE = ["This is what happened to us last week, and what we have learnt from it. ".repeat(7)];
const NGINX = ["Welcome to nginx!", "If you see this page, the nginx web server is successfully installed."];
const LONG_FATAL = `Fatal error: Uncaught Error: no in /www/a.php:3 Stack trace: ${"#1 /www/vendor/Kernel.php(9): handle() ".repeat(30)}thrown in /www/a.php on line 3`;
const SPINNER: Text = { kind: "graphic", spinning: true };
const within = (place: "quote" | "article" | "entry", lines: string[]) =>
  lines.map((line): Text => [line, place]);
const shop = seen(SHOP, { closed: true });

test.for([
  ["nginx's default page", seen(NGINX), /default page: "Welcome to nginx!"/],
  [
    "an unknown server's",
    seen(["Test page", "The HTTP server is working. Replace this file."]),
    /default page/,
  ],
  ["Apache's shortest", seen(["It works!"]), /default page/],
  [
    "PHP source as text",
    seen(["<?php", "echo 1;"], { contentType: "text/plain" }),
    /PHP source, served as text/,
  ],
  ["PHP source as HTML", seen(["query(); ?>"], { serverTag: { leads: true } }), /PHP source/],
  ["HTML as text", seen(["<!doctype html>"], { contentType: "text/plain" }), /HTML source/],
  [
    "a fatal error that ends a long page",
    seen([...SHOP, ...PROSE, FATAL]),
    /PHP error: "Fatal error: Allowed/,
  ],
  ["a fatal error above the footer", seen([...HEADER, FATAL, ["Imprint", "landmark"]]), /PHP error/],
  [
    "a fatal error in PHP's markup, inside an article",
    seen([
      ...within("article", PROSE),
      { text: "Fatal error", block: 9, places: ["article"] },
      { text: FATAL.slice(11), block: 9, places: ["article"] },
      "Imprint",
    ]),
    /PHP error/,
  ],
  ["a fatal error with a long trace", seen([...SHOP, LONG_FATAL]), /PHP error: "Fatal error: Uncaught/],
  ["the same above the footer", seen([...HEADER, LONG_FATAL, ["Imprint", "landmark"]]), /PHP error/],
  ["a fatal error in Xdebug's table", seen([...HEADER, `( ! ) ${FATAL}`, "Call Stack"]), /PHP error/],
  [
    "a trace with an apology",
    seen([
      ...HEADER,
      "Oops",
      "This page was not drawn, for this reason:",
      ...TRACE,
      "Go back to the first page.",
    ]),
    /stack trace/,
  ],
  ["a Ruby trace", seen([...HEADER, "NoMethodError (no price)", "app/cart.rb:12:in 'total'"]), /stack trace/],
  [
    "a .NET trace without lines",
    seen([...HEADER, "System.Exception: no", "at Shop.Cart.Total()"]),
    /stack trace/,
  ],
  [
    "Drupal's screen",
    seen(["The website encountered an unexpected error. Try again later."]),
    /only an error/,
  ],
  ["Docusaurus's screen", seen([...HEADER, "This page crashed.", "x is not defined"]), /in place of/],
  [
    "a screen with a typographic apostrophe",
    seen(["We’re sorry, but something went wrong."]),
    /only an error/,
  ],
  ["a trace below the header", seen([...HEADER, ...TRACE]), /shows a stack trace: "TypeError: no price"/],
  ["a trace below the content", seen([...SHOP, ...TRACE]), /shows a stack trace/],
  [
    "a Java trace",
    seen([...HEADER, "java.lang.NullPointerException", "shop.Cart.total(Cart.java:12)"]),
    /stack trace/,
  ],
  [
    "a trace through its own bundle, in any language",
    seen([...PROSE, "Hoppla", [`at Xe (${HOME}app.js:1:200)`, "quote"]], { requests: [script("/app.js")] }),
    /crash screen: "Hoppla"/,
  ],
  [
    "React Router's screen",
    seen([...SHOP, "Unexpected Application Error!", "404 Not Found"]),
    /crash screen/,
  ],
  ["a debugger's page", seen(["KeyError at /", ...PROSE, "Traceback"]), /crash screen: "KeyError at \/"/],
  [
    "a gateway error below the header",
    seen([...HEADER, { kind: "field", places: ["landmark"] }, "502 Bad Gateway"]),
    /in place of its content/,
  ],
] as const)("%s fails, with or without a known-good release", ([, now, reason]) => {
  for (const before of [undefined, shop, { errors: [] }]) {
    expect(judged(before, now)).toMatchObject({ verdict: "fail", found: expect.stringMatching(reason) });
  }
});

test.for([
  ["a directory listing", seen(["Index of /", "app/"], { title: "Index of /" }), /directory listing/],
  ["JSON", seen(['{"ok":true}'], { contentType: "application/json" }), /no longer a web page/],
  ["a complaint", seen([...HEADER, "Could not load the catalogue."]), /in place of its content/],
  ["a failed connection", seen([...HEADER, "Connection failed: Access denied"]), /in place of/],
  [
    "a PHP warning",
    seen([...HEADER, "Warning: include(a.php): Failed in /www/b.php on line 4"]),
    /in place of/,
  ],
  ["words of waiting", seen([...HEADER, "Loading…"]), /"Loading…" in place of/],
  ["a spinner", seen([...HEADER, SPINNER]), /a spinner in place of/],
  ["half a document", seen(HEADER, { closed: false }), /cut short/],
  ["a trace in its article", seen([...SHOP, ...within("article", TRACE)]), /stack trace/],
  ["a default page in its frame", seen([...HEADER, { kind: "field" }, ...NGINX]), /default page/],
] as const)("%s fails only where the known-good release was something else", ([, now, reason]) => {
  expect(judged(shop, now)).toMatchObject({ verdict: "fail", found: expect.stringMatching(reason) });
  expect(judged(undefined, now).verdict).toBe("pass");
  expect(judged(now, now).verdict).toBe("pass");
});

test.for([
  ["a redesign", seen(["Greenery", "Spring offers"], { closed: false })],
  ["an empty list", seen(HEADER, { closed: true })],
  ["a quoted trace", seen([...HEADER, "Troubleshooting", ...within("quote", [...TRACE, FATAL])])],
  ["an article with a trace", seen(within("article", ["A bug", ...TRACE, FATAL]))],
  ["prose with a trace", seen(["502 Bad Gateway", ...PROSE, ...TRACE, FATAL, "Comments"])],
  ["an error tracker's list", seen([...HEADER, ...within("entry", [...TRACE, "502 Bad Gateway"])])],
  ["a dashboard with bad news", seen([...HEADER, "Build failed", "Last error: none"])],
  ["a notice beside the content", seen([...HEADER, "Could not load the weather.", ...CONTENT])],
  ["a login form", seen([...HEADER, "Unauthorized", { kind: "field", text: "password" }])],
  ["a greeting", seen(["Welcome to the garden shop", "If you see this, spring has come."])],
  ["a post about a default page", seen([...HEADER, { kind: "field" }, ...NGINX, ...PROSE])],
  [
    "a welcome that names a server",
    seen(["Welcome to Tinyfeed", "It needs nginx, and no further configuration."]),
  ],
  ["a short page that quotes a default page", seen(["The default page of nginx", ...within("quote", NGINX)])],
  [
    "a short page that explains a trace",
    seen([...HEADER, "Traces", ...TRACE, "The first frame is where it was thrown."]),
  ],
  ["a path", seen([...HEADER, "Mounted at /data"])],
  ["a gauge", seen([...HEADER, "45%"])],
] as const)("%s passes", ([, now]) => {
  for (const before of [undefined, shop]) expect(said(judged(before, now))).toBe("pass: renders");
});

test.for([
  ["a trace", ["Without a price, the log has this entry:", ...TRACE]],
  ["a fatal error", ["With too little memory, PHP prints:", FATAL]],
  ["a fatal error under a heading", ["Fatal error", FATAL, "Raise the limit in the settings."]],
  ["a crash screen", ["Error establishing a database connection", "Check the password in the settings."]],
] as const)("a manual passes that gains a short section about %s", ([, section]) => {
  const now = seen([...HEADER, ...PROSE, ...section]);
  for (const before of [undefined, shop, seen([...HEADER, ...PROSE])])
    expect(said(judged(before, now))).toBe("pass: renders");
});

test("a sentence that the page has always had explains no trace", () => {
  const page = [...HEADER, "These are the offers of this week:"];
  expect(said(judged(seen(page), seen([...page, ...TRACE])))).toMatch(/^fail: shows a stack trace/);
});

test("a screen passes that a release of format 1 showed too, going by its picture", () => {
  expect(judged({ errors: [] }, seen(NGINX, { drift: 0 })).verdict).toBe("pass");
  expect(judged({ errors: [] }, seen(NGINX, { drift: 0.02 })).verdict).toBe("fail");
});
