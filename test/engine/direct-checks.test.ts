import { expect } from "vitest";
import { inlineTest as test } from "../support/bed.ts";

const ownPort = { http: [{ port: 8080, path: "/cgi-bin/health" }] };

test("only the replica that fails at its own address is restarted", async ({ app, heal }) => {
  const labels = { role: "web", "heal.tcp": "8080" };
  const [sound, sick] = [await app("web-1", { labels }), await app("web-2", { labels })];
  await heal.adopt({ services: { web: { label: "role=web", allow: ["restart"], ...ownPort } } });
  await sick.sicken();

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healed" } });
  expect([sound.restarts(), sick.restarts()]).toEqual([0, 1]);
});

test("a container inside another's network is checked there, by its log and by a command", async ({
  app,
  engine,
  heal,
}) => {
  const client = await app("client", { networkOf: await app("vpn") });
  const checks = {
    http: [],
    tcp: [{ port: client.port }],
    exec: [{ command: ["sh", "-c", "exit 0"] }],
    logs: [{ matches: "^pool exhausted$", times: 2 }],
  };
  await heal.adopt({ services: { client: client.service(checks) } });
  await engine.docker(
    "exec",
    "client",
    "sh",
    "-c",
    'printf "pool exhausted\\npool exhausted\\n" >/proc/1/fd/2',
  );

  expect(await heal.pass()).toMatchObject({ code: 0, states: { client: "healed" } });
  expect(client.restarts()).toBe(1);
});

test("checks that cannot be made cause no repair, and doctor says why", async ({ app, engine, heal }) => {
  const flags = ["--health-cmd=curl -f localhost || exit 1", "--health-interval=500ms", "--health-retries=1"];
  const silenced = { flags: flags.with(0, "--health-cmd=curl -f localhost >/dev/null 2>&1 || exit 1") };
  const [bare, checked, silent] = await Promise.all([
    app("bare", { flags }),
    app("checked", { flags }),
    app("silent", silenced),
  ]);
  await engine.docker("run", "--detach", "--name=alone", "--network=none", "heal-app");
  await Promise.all([bare, checked, silent].map((each) => each.becomes("unhealthy")));
  const services = {
    bare: bare.service({ http: [] }),
    checked: checked.service(ownPort),
    alone: { container: "alone", allow: ["restart"], ...ownPort },
    silent: silent.service({ http: [] }),
  };
  heal.policy({ services });

  const states = { bare: "unknown", checked: "healthy", alone: "unknown", silent: "unknown" };
  expect(await heal.pass()).toMatchObject({ states, actions: [] });
  const { findings } = JSON.parse((await heal.run("doctor", "--json")).stdout);
  expect(findings.filter(({ check }) => check === "checks")).toMatchObject([
    { level: "problem", text: expect.stringMatching(/bare.*curl: not found/) },
    { level: "advice", text: expect.stringMatching(/checked.*curl: not found/) },
    { level: "problem", text: expect.stringMatching(/cannot reach alone.*no network address/) },
    { level: "problem", text: expect.stringMatching(/silent.*curl: not found/) },
  ]);
});

test("a container with no network left is named and not restarted", async ({ app, engine, heal }) => {
  const [web, vpn] = await Promise.all([app("web"), app("vpn")]);
  const client = await app("client", { networkOf: vpn });
  await engine.docker("network", "disconnect", "bridge", "web");
  await engine.docker("rm", "--force", "vpn");
  const services = { web: web.service({ http: [] }), client: client.service() };
  heal.policy({ defaults: { deploy_grace: "0s" }, services });

  const pass = await heal.pass();

  expect(pass).toMatchObject({ code: 1, states: { web: "failing", client: "failing" }, actions: [] });
  expect(pass.reasons.web).toContain("docker network connect bridge web");
  expect(pass.reasons.client).toContain("vpn, whose network it shares, has been removed");
});
