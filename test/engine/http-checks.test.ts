import { readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { createServer } from "node:https";
import { expect } from "vitest";
import { inlineTest as test } from "../support/bed.ts";
import { expireCertificate, writeCertificates } from "../support/certificates.ts";
import { SETTLE_MS } from "../support/heal.ts";
import { listen } from "../support/server.ts";

const pour =
  (chunk: string, everyMs: number): RequestListener =>
  (_request, response) => {
    const timer = setInterval(() => response.write(chunk), everyMs);
    response.on("close", () => clearInterval(timer));
  };

const circle: RequestListener = (_request, response) => response.writeHead(302, { location: "/" }).end();
const maintenance: RequestListener = (_request, response) => response.end("maintenance");

// Those that do answer get a long timeout, or a busy machine would fail them for the wrong reason.
test.for<[string, RequestListener, string, string]>([
  ["accepts and never answers", () => {}, "500ms", "timed out"],
  ["drips its body", pour(".", 100), "500ms", "timed out"],
  ["redirects in a circle", circle, "10m", "more than 20 redirects"],
  ["gives 200 without the expected text", maintenance, "10m", 'without "ok"'],
])(
  "an endpoint that %s fails its check in good time",
  async ([, listener, timeout, cause], { soundApp: web, heal, site }) => {
    let firstAskedMs: number | undefined;
    const url = await site((request, response) => {
      firstAskedMs ??= performance.now();
      listener(request, response);
    });
    const http = [{ url, contains: "ok", timeout }];
    heal.policy({ defaults: { settle: "1ms" }, services: { web: { container: web.name, http } } });

    const pass = await heal.pass();

    expect(pass).toMatchObject({ code: 1, states: { web: "failing" } });
    expect(pass.reasons.web).toContain(cause);
    // From the first probe on: how long heal takes to start is the machine's affair.
    expect(performance.now() - (firstAskedMs ?? 0)).toBeLessThan(15_000);
  },
);

test("an endless body is read only so far, and text not found in it is unknown", async ({
  soundApp: web,
  heal,
  site,
}) => {
  const http = [{ url: await site(pour(".".repeat(200_000), 10)), contains: "ok", timeout: "10m" }];
  heal.policy({ defaults: { settle: "1ms" }, services: { web: web.service({ http }) } });

  expect(await heal.pass()).toMatchObject({ code: 3, states: { web: "unknown" }, actions: [] });
});

test("a redirect to an allowed host is followed", async ({ app, heal, site }) => {
  const web = await app("web");
  const url = await site((_request, response) => response.writeHead(302, { location: web.url }).end());
  await heal.adopt({
    services: {
      web: web.service({ http: [{ url, contains: "ok", redirects: [new URL(web.url).hostname] }] }),
    },
  });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healed" } });
});

test("`address`, `headers` and `status` shape the probe", async ({ soundApp: web, heal, site }) => {
  const seen: object[] = [];
  const url = await site((request, response) => {
    seen.push(request.headers);
    response.writeHead(401).end();
  });
  const check = {
    url: "http://shop.invalid/",
    address: new URL(url).host,
    headers: { "X-Probe": "1" },
    status: 401,
  };
  heal.policy({ services: { web: web.service({ http: [check] }) } });

  expect((await heal.pass()).states).toEqual({ web: "healthy" });
  expect(seen[0]).toMatchObject({ host: "shop.invalid", "x-probe": "1" });
});

test("when no name resolves, nothing is repaired and one message says so", async ({
  app,
  heal,
  proxy,
  receiver,
}) => {
  const apps = await Promise.all([app("web", { healthcheck: true }), app("api", { healthcheck: true })]);
  const entries = apps.map((each) => [
    each.name,
    each.service({ http: [{ url: `http://${each.name}.invalid/` }] }),
  ]);
  heal.policy({ services: Object.fromEntries(entries) });
  await Promise.all(apps.map((each) => each.reachesAge(SETTLE_MS)));

  for (const pass of await heal.passes(2)) {
    expect(pass).toMatchObject({ code: 3, stop: "unverified", states: { web: "unknown", api: "unknown" } });
  }
  expect(proxy.writes()).toEqual([]);
  expect(receiver.events()).toEqual(["escalated"]);
});

test("a fault before a sound container is escalated, and the container untouched", async ({
  app,
  heal,
  receiver,
  onTestFinished,
}) => {
  const web = await app("web", { healthcheck: true });
  const front = async () => {
    const [cert, key] = ["cert", "key"].map((name) => readFileSync(`${heal.dir}/${name}.pem`));
    const server = await listen(createServer({ cert, key }, (_request, response) => response.end("ok")));
    onTestFinished(server.close);
    return server.port;
  };
  await writeCertificates(heal.dir);
  const untrusted = await front();
  await expireCertificate(heal.dir);
  const expired = await front();
  await web.reachesAge(SETTLE_MS);

  for (const [port, cause, outcome] of [
    // A port that has just been freed may go to a test that runs beside this one.
    [1, /refused/i, { code: 1, stop: "needs-human" }],
    [expired, /certificate has expired/i, { code: 1, stop: "needs-human" }],
    [untrusted, /does not trust/i, { code: 3, stop: "unverified" }],
  ] as const) {
    heal.env.HEAL_STATE_DIR = `${heal.stateDir}-${port}`;
    heal.policy({ services: { web: web.service({ http: [{ url: `https://127.0.0.1:${port}/` }] }) } });

    expect(await heal.pass(), `${cause}`).toMatchObject({ ...outcome, actions: [] });
    expect(receiver.messages.splice(0)).toMatchObject([
      { event: "escalated", text: expect.stringMatching(cause) },
    ]);
    expect(web.restarts()).toBe(0);
  }
});
