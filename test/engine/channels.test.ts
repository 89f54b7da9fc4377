import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fetch } from "undici";
import { expect, type TestContext } from "vitest";
import { stringify } from "yaml";
import type { MessageEvent } from "../../src/model/message.ts";
import { sendThrough } from "../../src/notify/channels/index.ts";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { start, succeed } from "../support/process.ts";
import { sandboxPath } from "../support/sandbox.ts";
import { waitFor } from "../support/wait.ts";
import { LOGIN, mailServer, PASSWORD } from "../unit/notify/channels/mail-server.ts";
import { message } from "../unit/notify/channels/message.ts";

interface Alert {
  status: unknown;
  labels: Record<string, string>;
  annotations: Record<string, string>;
}

type Site = (listener: RequestListener) => Promise<string>;

/** The real program. `pages` has what it passes on to its own receiver. */
async function alertmanager(site: Site, onTestFinished: TestContext["onTestFinished"]) {
  const pages: Alert[] = [];
  const pager = await site(async (request, response) => {
    pages.push(...((await json(request)) as { alerts: Alert[] }).alerts);
    response.end();
  });
  const dir = mkdtempSync(sandboxPath("alertmanager-"));
  const config = {
    route: { receiver: "pager", group_wait: "0s", group_interval: "1s" },
    receivers: [{ name: "pager", webhook_configs: [{ url: pager }] }],
  };
  writeFileSync(join(dir, "config.yml"), stringify(config));
  const { child } = start([
    "prometheus-alertmanager",
    `--config.file=${dir}/config.yml`,
    `--storage.path=${dir}`,
    "--web.listen-address=127.0.0.1:0",
    "--cluster.listen-address=",
  ]);
  onTestFinished(() => void child.kill("SIGKILL"));
  let log = "";
  child.stderr?.on("data", (text) => {
    log += text;
  });
  const address = await waitFor("Alertmanager", () => /Listening on" address=(\S+)\s/.exec(log)?.[1]);
  const url = `http://${address}`;
  const firing = async () => (await (await fetch(`${url}/api/v2/alerts`)).json()) as Alert[];
  return { url, pages, firing };
}

/** 127.1 is loopback under a name that heal takes for another machine's, so it insists on STARTTLS. */
async function certificate(dir: string) {
  const request =
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=heal-test" +
    " -addext subjectAltName=IP:127.0.0.1,DNS:127.1 -keyout key.pem -out cert.pem";
  await succeed(request.split(" "), { cwd: dir });
  return { key: readFileSync(join(dir, "key.pem")), cert: readFileSync(join(dir, "cert.pem")) };
}

test("an incident and its all-clear reach Alertmanager and mail, beside broken channels", async ({
  app,
  heal,
  site,
  onTestFinished,
}) => {
  const tls = await certificate(heal.dir);
  heal.env.NODE_EXTRA_CA_CERTS = join(heal.dir, "cert.pem");
  const [web, manager, starttls, smtps] = await Promise.all([
    app("web"),
    alertmanager(site, onTestFinished),
    mailServer(tls),
    mailServer({ ...tls, secure: true }),
  ]);
  onTestFinished(starttls.close);
  onTestFinished(smtps.close);
  let abandoned = 0;
  const hanging = await site((_request, response) => response.on("close", () => abandoned++));
  const gone = await site((_request, response) => response.writeHead(404).end());
  const mail = { type: "email", from: "heal@heal.invalid", to: "ops@heal.invalid" };
  await heal.adopt({
    defaults: { attempts: 1 },
    services: servicesOf(web),
    notify: [
      { type: "slack", url: `${hanging}services/S3cretS3cret` },
      { type: "discord", url: `${gone}api/webhooks/1/S3cretS3cret` },
      { type: "alertmanager", url: manager.url, labels: { team: "shop" } },
      { ...mail, url: `smtp://${LOGIN}@127.1:${starttls.port}` },
      { ...mail, url: `smtps://${LOGIN}@127.0.0.1:${smtps.port}` },
    ],
  });

  await web.break();
  const escalating = heal.pass();
  await waitFor("the page and the mails", () => manager.pages[0] && starttls.mails[0] && smtps.mails[0]);
  expect(abandoned).toBe(0);
  await escalating;
  const [alert] = await manager.firing();
  expect(alert?.labels).toMatchObject({ alertname: "HealEscalation", service: "web", team: "shop" });
  expect(alert?.annotations.description).toContain("web needs a person");
  const { stdout } = await heal.run("status");
  expect(stdout).toMatch(/slack \(channel 1\) failed .*no answer/);
  expect(stdout).toMatch(/discord \(channel 2\) refused a message for good .*HTTP 404/);

  await web.mend();
  await waitFor("the all-clear", async () => (await heal.pass()) && smtps.mails[1], 60_000);
  await waitFor("Alertmanager to pass it on", () => manager.pages[1]);

  expect(await manager.firing()).toEqual([]);
  expect(manager.pages).toMatchObject([
    { status: "firing", labels: alert?.labels },
    { status: "resolved", labels: alert?.labels },
  ]);
  for (const { mails } of [starttls, smtps]) {
    expect(mails).toMatchObject([
      { isEncrypted: true, body: expect.stringContaining("web needs a person") },
      { isEncrypted: true, body: expect.stringContaining("web is well again") },
    ]);
  }
  const shown = JSON.stringify([await heal.audit(), heal.transcript]);
  for (const secret of ["S3cretS3cret", PASSWORD, LOGIN]) expect(shown).not.toContain(secret);
});

test("in Alertmanager, news leaves an alert alone, and a reminder or relapse is the same alert", async ({
  site,
  onTestFinished,
}) => {
  const { url, firing } = await alertmanager(site, onTestFinished);
  const after = async (event: MessageEvent) => {
    const channel = { type: "alertmanager", url, headers: {}, labels: {} } as const;
    expect(await sendThrough(channel, message({ event, text: event }))).toEqual({ kind: "delivered" });
    return (await firing()).map(({ annotations }) => annotations.summary);
  };

  expect(await after("notice")).toEqual([]);
  expect(await after("escalated")).toEqual(["escalated"]);
  expect(await after("notice")).toEqual(["escalated"]);
  expect(await after("healed")).toEqual(["escalated"]);
  expect(await after("reminder")).toEqual(["reminder"]);
  expect(await after("resolved")).toEqual([]);
  expect(await after("escalated")).toEqual(["escalated"]);
});
