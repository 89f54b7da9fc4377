import { hostname } from "node:os";
import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { Receiver } from "../support/receiver.ts";
import { waitFor } from "../support/wait.ts";

test("a repair never waits for a receiver that hangs", async ({ app, engine, heal, receiver }) => {
  const [web, old] = await Promise.all([app("web"), app("old")]);
  await heal.adopt({ services: servicesOf(web, old) });
  receiver.state = "down";
  await engine.docker("stop", "old");
  await heal.pass();
  receiver.state = "hanging";
  await web.crash();

  const pass = heal.pass();
  await waitFor("web to serve", () => web.serves());

  expect(receiver.abandoned).toBe(0);
  expect(await pass).toMatchObject({ code: 0, states: { web: "healed" } });
});

test("each channel gets the events and services that it asks for", async ({
  app,
  heal,
  receiver,
  onTestFinished,
}) => {
  const [cures, apiTeam] = await Promise.all([new Receiver().open(), new Receiver().open()]);
  onTestFinished(() => cures.close());
  onTestFinished(() => apiTeam.close());
  const [web, api, mail] = await Promise.all([app("web"), app("api"), app("mail")]);
  await heal.adopt({
    services: {
      web: web.service(),
      api: api.service({ allow: undefined }),
      mail: mail.service({ allow: undefined }),
    },
    notify: [
      { type: "webhook", url: receiver.url },
      { type: "webhook", url: cures.url, events: ["healed"] },
      { type: "webhook", url: apiTeam.url, services: ["api"] },
    ],
  });
  await Promise.all([web.crash(), api.crash(), mail.crash()]);

  await heal.pass();

  expect(receiver.events().sort()).toEqual(["escalated api", "escalated mail"]);
  expect(cures.events()).toEqual(["healed web"]);
  expect(apiTeam.events()).toEqual(["escalated api"]);
  expect(apiTeam.messages[0]?.host).toBe(hostname());
});

test("with no channel, a message goes to standard error", async ({ app, heal }) => {
  const web = await app("web");
  await heal.adopt({ notify: undefined, defaults: { attempts: 1 }, services: servicesOf(web) });
  await web.break();

  expect(await heal.pass()).toMatchObject({ code: 1, stderr: expect.stringContaining("heal reset web") });
});

test("secrets reach no output, log or message", async ({ app, heal, receiver, site }) => {
  const secrets = { HOOK: "hook-5ecret", TOKEN: "token-5ecret", PASSWORD: "pass-5ecret" };
  Object.assign(heal.env, secrets);
  const web = await app("web", { flags: ["--env=DB_PASSWORD=container-5ecret"] });
  const echo = await site(({ url, headers }, response) =>
    response.writeHead(500).end(`${url} ${headers["x-key"]}`),
  );
  const leak = ["sh", "-c", 'echo "$0"; echo "$0" >&2; exit 1', "${PASSWORD}"];
  heal.policy({
    defaults: { attempts: 1, settle: "1ms" },
    services: {
      web: web.service({
        allow: ["inside", "outside"],
        remedies: { inside: { exec: leak }, outside: { run: leak } },
        http: [{ url: `${echo}?token=\${TOKEN}`, headers: { "X-Key": "${PASSWORD}" } }],
      }),
    },
    notify: [
      { type: "webhook", url: `${receiver.url}/\${HOOK}` },
      { type: "webhook", url: `${echo}literal-5ecret` },
    ],
  });

  for (const args of [
    "--dry-run",
    "watch",
    "--json",
    "status",
    "status --json",
    "log",
    "log --json",
    "init",
  ]) {
    await heal.run(...args.split(" "));
  }

  expect(receiver.events()).toContain("escalated web");
  expect(heal.transcript.join("\n")).toContain("outside");
  expect(heal.transcript.join("\n") + JSON.stringify(receiver.messages)).not.toContain("5ecret");
});

test("a container's secret is masked in a pause's reason", async ({ app, heal }) => {
  const web = await app("web", { flags: ["--env=DB_PW=Zq7xK2m9"] });
  heal.policy({ services: { web: web.service() } });

  await heal.run("pause", "web", "--for", "1h", "--reason", "replacing Zq7xK2m9");

  expect((await heal.run("log")).stdout).toContain("replacing [secret]");
});
