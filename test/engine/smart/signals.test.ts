import { join } from "node:path";
import { fetch } from "undici";
import { expect } from "vitest";
import { inlineTest as test } from "../../support/bed.ts";
import type { Heal } from "../../support/heal.ts";
import { writeImageArchive } from "../../support/image.ts";
import { checkoutPath } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";

/** Two passes can come so close together that a finding has not yet lasted for its `for` of 100ms. */
async function passAndOutlast(heal: Heal) {
  const pass = await heal.pass("smart");
  const endedMs = Date.now();
  await waitFor("the finding to be old enough", () => Date.now() - endedMs > 100);
  return pass;
}

/** Slow passes until one has something to show. */
function passUntil(heal: Heal, shows: (pass) => unknown) {
  return waitFor(
    "a slow pass to show it",
    async () => {
      const pass = await heal.pass("smart");
      return shows(pass) && pass;
    },
    90_000,
  );
}

test("a stuck worker and an exhausted pool are repaired and verified, and a deep queue that moves is left", async ({
  engine,
  heal,
}) => {
  const archive = join(engine.dir, "worker.tar");
  await writeImageArchive(archive, "node", "redis-server", "redis-cli");
  await engine.importImage("worker", [], archive);
  const { address } = engine;
  const redis = (...args: string[]) => engine.docker("exec", "redis", "redis-cli", ...args);
  await engine.docker(
    "run",
    "-d",
    "--name=redis",
    `--publish=${address}:6379:6379`,
    "worker",
    "redis-server",
    "--protected-mode",
    "no",
  );
  await waitFor("Redis", () => redis("ping"));
  const jobs = Array(4000).fill("job");
  await redis("rpush", "stuck", "job", "poison", ...jobs);
  await redis("rpush", "deep", ...jobs);

  const services = {};
  for (const [index, name] of ["stuck", "deep", "pool"].entries()) {
    const url = `http://${address}:${8100 + index}`;
    await engine.docker(
      ...[
        "run",
        "-d",
        `--name=${name}`,
        `--publish=${address}:${8100 + index}:8080`,
        `--env=REDIS=${address}`,
        `--env=QUEUE=${name}`,
      ],
      ...[
        `--volume=${checkoutPath("test/fixtures/queue-worker.mjs")}:/worker.mjs:ro`,
        "worker",
        "node",
        "/worker.mjs",
      ],
    );
    await waitFor(`${name} to answer`, () => fetch(url));
    const watch = { for: "1s", try: ["restart"] };
    const queue = {
      backlog: { exec: ["redis-cli", "-h", address, "llen", name] },
      progress: { url: `${url}/metrics`, metric: "jobs_done_total" },
      ...watch,
    };
    const pool = { value: { url: `${url}/stats`, json: "pool.waiting" }, above: 3, ...watch };
    services[name] = { container: name, allow: ["restart"], http: [{ url }], signals: { queue, pool } };
  }
  heal.policy({ defaults: { settle: "20s" }, services });
  for (let count = 0; count < 8; count++) fetch(`http://${address}:8102/report`).catch(() => {});

  expect((await heal.pass("smart")).actions).toEqual([]);
  const healed = {};
  await passUntil(heal, ({ states, reasons }) => {
    for (const name of Object.keys(states)) if (states[name] === "healed") healed[name] = reasons[name];
    return Object.keys(healed).length >= 2;
  });

  expect(healed).toEqual({
    stuck: expect.stringMatching(/^queue: .*4,?000/),
    pool: expect.stringMatching(/^pool: /),
  });
  const intents = (await heal.audit()).filter(({ kind }) => kind === "intent");
  expect(intents.map(({ service, action }) => `${service} ${action}`).sort()).toEqual([
    "pool restart",
    "stuck restart",
  ]);
  expect(Number(await redis("llen", "stuck"))).toBeGreaterThan(1000);
});

test("a finding that two tries do not cure is stalled, and the watchdog neither closes it nor is hindered by it", async ({
  app,
  heal,
  receiver,
  site,
}) => {
  const web = await app("web");
  let value = "50";
  const url = await site((_, response) => response.end(value));
  const remedies = { flush: { exec: ["true"] }, forbidden: { exec: ["true"] } };
  const signals = {
    pool: { value: { url }, above: 10, for: "100ms", try: ["forbidden", "flush", "restart"] },
  };
  heal.policy({
    defaults: { settle: "2s" },
    services: { web: web.service({ allow: ["start", "restart", "flush"], remedies, signals }) },
  });

  await passAndOutlast(heal);
  expect(await heal.pass("smart", "--dry-run")).toMatchObject({ code: 1, actions: ["web flush planned"] });
  expect(await passUntil(heal, ({ code }) => code !== 0)).toMatchObject({
    code: 1,
    stop: "stalled",
    states: { web: "degraded" },
  });
  await web.crash();
  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healed" } });
  expect(receiver.events()).toEqual(["escalated web"]);

  value = "not a number";
  expect(await heal.pass("smart")).toMatchObject({
    actions: [],
    reasons: { web: expect.stringContaining("cannot be read") },
  });
  value = "0";
  expect(await heal.pass("smart")).toMatchObject({ code: 0, states: { web: "healthy" } });
  const intents = (await heal.audit()).filter(({ kind }) => kind === "intent");
  expect(intents.map(({ action }) => action)).toEqual(["flush", "restart", "start"]);
  expect(receiver.events()).toEqual(["escalated web", "escalated", "resolved web", "resolved"]);
});

test("replicas go one at a time, and never while a sibling is down", async ({ app, engine, heal, site }) => {
  const [one, two] = await Promise.all(
    ["one", "two"].map((name) => app(name, { healthcheck: true, labels: { role: "web" } })),
  );
  const signals = {
    pool: {
      value: { url: await site((_, response) => response.end("50")) },
      above: 10,
      for: "100ms",
      try: ["restart"],
    },
  };
  heal.policy({ services: { web: { label: "role=web", replicas: 2, allow: ["restart"], signals } } });

  await engine.docker("stop", "two");
  for (const _ of [1, 2]) expect((await passAndOutlast(heal)).actions).toEqual([]);
  await engine.docker("start", "two");
  await two.becomes("healthy");
  const pass = await passUntil(heal, ({ actions }) => actions.length > 0);

  expect(pass.actions).toEqual(["web restart done", "web restart done"]);
  const events = (
    await engine.docker(
      "events",
      "--since=0",
      "--until=0s",
      "--format={{.Actor.Attributes.name}} {{.Action}}",
    )
  ).split("\n");
  const steps = ["one kill", "one health_status: healthy", "two kill"];
  expect(events.filter((event) => steps.includes(event)).slice(-steps.length)).toEqual(steps);
  expect(one.restarts()).toBe(1);
});

test.for([
  ["serves again", "healed", 0],
  ["does not", "failing", 1],
] as const)(
  "a sidecar that is restarted with its network's owner and %s is %s",
  async ([, state, code], { app, heal }) => {
    const web = await app("web");
    const sidecar = await app("sidecar", { networkOf: web, healthcheck: true });
    // It is high until web's next start.
    const value = { exec: ["sh", "-c", '[ "$(grep -c start /state/history)" = 1 ] && echo 99 || echo 0'] };
    const signals = { pool: { value, above: 10, for: "1s", try: ["restart"] } };
    await heal.adopt({
      defaults: { settle: "8s" },
      services: { web: web.service({ signals }), sidecar: sidecar.service() },
    });
    if (state === "failing") sidecar.doom();

    const pass = await passUntil(heal, ({ actions }) => actions.length > 0);

    expect(pass).toMatchObject({
      code,
      actions: ["web restart done", "sidecar restart done"],
      states: { sidecar: state },
    });
    expect((await heal.run("status")).code).toBe(code);
  },
);
