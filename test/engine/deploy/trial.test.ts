import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "../../support/bed.ts";
import { startDaemon } from "../../support/daemon.ts";
import { APP_IMAGE } from "../../support/image.ts";
import { start } from "../../support/process.ts";
import { checkoutPath } from "../../support/sandbox.ts";
import { after, TrialShop, UP } from "../../support/trial-shop.ts";
import { shows, visit } from "../../support/visitor.ts";
import { waitFor } from "../../support/wait.ts";

const ERRORS = after("touch /state/broken");

test("a bad release meets no visitor, and a good one goes through, with ports, container_name and a build", {
  timeout: 240_000,
}, async ({ engine, heal, receiver, expect }) => {
  const web = {
    ...{ image: "site", build: "web", container_name: "site", profiles: ["live"], restart: "always" },
    ports: [`${engine.address}:8100:\${PORT}`],
    environment: { PORT: "${PORT}", DB_PASSWORD: "correct-$$horse-battery" },
    configs: [{ source: "motd", target: "/motd" }],
    networks: { default: { ipv4_address: `${engine.address.replace(/0\.1$/, "250.9")}` } },
  };
  const subnet = engine.address.replace(/0\.1$/, "250.0/24");
  const rest = {
    name: "other",
    configs: { motd: { content: "hello" } },
    networks: { default: { ipam: { config: [{ subnet }] } } },
  };
  const shop = new TrialShop(engine, heal, web, rest);
  const up = "docker compose -f prod.yml -p shop --env-file prod.env --profile live up -d --build web".split(
    " ",
  );
  const release = (prelude: string, port = 8080) => {
    writeFileSync(join(heal.dir, "prod.env"), `PORT=${port}`);
    shop.dockerfile(`CMD ${JSON.stringify(after(prelude).command)}`);
  };
  shop.write({}, {}, "prod.yml");
  shop.policy();
  release("true");
  expect(await shop.deploy(up)).toMatchObject({
    code: 0,
    outcome: "not-made",
    reason: expect.stringContaining("no container of it runs"),
  });
  const before = await shop.containers();

  const visitor = visit(shop.url, "ok");
  release('echo "no database for $DB_PASSWORD, $(cat /motd)"; exit 3');
  expect(await shop.run("--dry-run", "deploy", "--", ...up)).toMatchObject({ code: 0, outcome: "planned" });
  expect(await shop.deploy(up)).toMatchObject({
    code: 4,
    outcome: "failed",
    reason: "it exited with code 3",
  });
  expect(shop.report()).toMatch(/<h1>The trial failed.*no database for \[secret\], hello/s);
  expect(receiver.events()).toEqual(["notice web"]);
  expect(receiver.messages[0]?.text).toMatch(/did not pass its trial: it exited with code 3.*was not run/s);
  release("touch /state/broken");
  expect(await shop.deploy(up)).toMatchObject({ code: 4, reason: expect.stringContaining("500") });
  expect((await visitor.leave()).bad).toBe(0);
  expect(await shop.containers()).toEqual(before);

  // It takes longer to listen than wrong answers are tolerated, and moves to another port.
  release("sleep 1.5", 9090);
  expect(await shop.deploy(up)).toMatchObject({ code: 0, outcome: "passed" });
  expect(await shop.containers()).toEqual([expect.stringMatching(/^site \w+ running$/)]);
  expect(await shop.containers()).not.toEqual(before);
  expect(await shop.deploy(up)).toMatchObject({ code: 0, outcome: "not-needed" });
});

test("a blank page fails its trial, and the report shows it beside the live one", async ({
  engine,
  heal,
  expect,
}) => {
  const shop = new TrialShop(engine, heal);
  shop.write();
  await shop.open();
  await shop.serves();
  shop.policy({ http: [], pages: [{ url: new URL("/", shop.url).href }] });
  shop.write(after(`echo '<div id="root"></div><script src="/gone.js"></script>' >/www/index.html`));
  expect(await shop.deploy()).toMatchObject({ code: 4, reason: expect.stringContaining("/gone.js") });
  expect(shop.report()).toMatch(/<figcaption>Live<\/figcaption><img.*<figcaption>Trial<\/figcaption><img/s);
});

test("a trial gets no request from Traefik or by the service's names, and a daemon takes it for nothing", async ({
  engine,
  heal,
  receiver,
  expect,
}) => {
  const labels = {
    heal: "true",
    "traefik.http.routers.shop.rule": "PathPrefix(`/`)",
    "traefik.http.services.shop.loadbalancer.server.port": "8080",
  };
  // The image's labels would route to the trial too.
  await engine.importImage(
    "site",
    Object.entries(labels).map(([key, value]) => `LABEL ${key}="${value}"`),
  );
  const web = {
    image: "site",
    labels,
    scale: 2,
    hostname: "front",
    networks: { default: { aliases: ["www"] } },
  };
  const shop = new TrialShop(engine, heal, web);
  shop.write();
  await shop.open();
  const traefik = start(
    [
      checkoutPath(".tools/traefik/bin/traefik"),
      ...[`--entrypoints.web.address=${engine.address}:8100`, `--providers.docker.endpoint=${engine.host}`],
      ...["--providers.providersThrottleDuration=10ms", "--global.checkNewVersion=false"],
    ],
    { env: { DOCKER_HOST: engine.host } },
  );
  try {
    await shop.serves();
    shop.policy({ replicas: 2, settle: "1m" });
    const daemon = await startDaemon(heal);
    shop.write(ERRORS);
    const deploy = shop.deploy();
    const trial = await shop.trial();
    await waitFor("the trial to listen", () =>
      engine.docker("exec", trial, "sh", "-c", "app probe 2>&1 | grep 500"),
    );

    // Traefik has seen the trial once it routes to a container that came after it.
    await engine.docker(
      "run",
      "-d",
      "--expose=8080",
      "--label=traefik.http.routers.late.rule=Path(`/late.html`)",
      APP_IMAGE,
      ...after("echo late >/www/late.html").command,
    );
    await waitFor("Traefik to catch up", () => shows(new URL("/late.html", shop.url).href, "late"));
    for (let request = 0; request < 12; request++) expect(await shows(shop.url, "ok")).toBe(true);
    // nginx, like any client in the network, goes by these names.
    const address = await engine.docker("exec", trial, "hostname", "-i");
    const lookUp = (...names: string[]) =>
      engine.docker(
        "exec",
        "shop-web-1",
        "sh",
        "-c",
        `for name in ${names.join(" ")}; do nslookup -type=a $name.; done`,
      );
    expect((await lookUp(trial)).split(/\s+/)).toContain(address);
    expect((await lookUp("front", "web", "www")).split(/\s+/)).not.toContain(address);

    shop.write();
    await engine.docker("exec", trial, "rm", "/state/broken");
    expect(await deploy).toMatchObject({ code: 0, outcome: "passed" });
    daemon.child.kill("SIGTERM");
    await daemon.finished;
    expect(daemon.said()).not.toContain("heal-trial");
    expect(receiver.messages).toEqual([]);
  } finally {
    traefik.child.kill("SIGKILL");
  }
});

test("after kill -9 the next pass removes the trial, with its anonymous volume and no other", async ({
  engine,
  heal,
  receiver,
  expect,
}) => {
  const web = { ports: [`${engine.address}:8100:8080`], volumes: ["data:/data", "/scratch"] };
  const shop = new TrialShop(engine, heal, web, { volumes: { data: {} } });
  shop.write();
  await shop.open();
  await shop.serves();
  shop.write(after("sleep 600"));
  shop.policy();
  expect(await shop.run("trial", "web")).toMatchObject({
    code: 3,
    reason: expect.stringContaining("share_data"),
  });

  shop.policy({ trial: { share_data: true } });
  const volumes = () => engine.docker("volume", "ls", "--quiet");
  const before = [await shop.containers(), await volumes()];
  const deploy = heal.start("deploy", "--", ...UP);
  await shop.trial();
  expect(await volumes()).not.toBe(before[1]);
  deploy.child.kill("SIGKILL");
  await deploy.finished;
  await heal.run("pause", "--for", "1m");
  await heal.pass();
  expect([await shop.containers(), await volumes()]).toEqual(before);
  expect(await shop.run("trial", "web")).toMatchObject({
    code: 3,
    reason: expect.stringContaining("paused"),
  });
  await heal.run("resume");
  expect((await heal.pass()).states).toEqual({ web: "healthy" });
  expect(receiver.events()).not.toContain("escalated web");
});

test("an awaited job runs first only where the policy says so, and its failure stops the deploy", async ({
  engine,
  heal,
  expect,
}) => {
  const web = {
    ports: [`${engine.address}:8100:8080`],
    depends_on: { migrate: { condition: "service_completed_successfully" } },
  };
  const shop = new TrialShop(engine, heal, web);
  const folder = join(heal.dir, "db");
  mkdirSync(folder);
  const migrate = (script: string) => ({
    migrate: { image: APP_IMAGE, volumes: [`${folder}:/db`], command: ["sh", "-c", script] },
  });
  shop.write({}, migrate("true"));
  await shop.open();
  await shop.serves();
  const before = await shop.containers();

  const needsTable = { ...after("cat /db/table || exit 1"), volumes: [`${folder}:/db:ro`] };
  shop.write(needsTable, migrate("echo made >/db/table"));
  shop.policy();
  expect(await shop.run("trial", "web")).toMatchObject({
    code: 3,
    reason: expect.stringContaining("awaits migrate"),
  });
  expect(existsSync(join(folder, "table"))).toBe(false);
  shop.policy({ trial: { jobs: true } });
  expect(await shop.run("trial", "web")).toMatchObject({ code: 0, outcome: "passed" });
  expect(readFileSync(join(folder, "table"), "utf8")).toBe("made\n");

  shop.write(needsTable, migrate("echo column exists; exit 2"));
  expect(await shop.deploy()).toMatchObject({ code: 4, reason: "the job migrate exited with 2" });
  expect(shop.report()).toContain("column exists");
  expect(await shop.containers()).toEqual(before);
});

test("heal trial --image tries a container that Compose did not make, with the new image's own command", async ({
  engine,
  heal,
  expect,
}) => {
  const shop = new TrialShop(engine, heal);
  await engine.docker(
    "run",
    "-d",
    "--name=site",
    `--publish=${engine.address}:8100:8081`,
    "--env=PORT=8081",
    APP_IMAGE,
  );
  await shop.serves();
  const before = await shop.containers();
  shop.policy({ compose: undefined, container: "site", settle: "2s" });
  await engine.importImage("site:good", ["ENV RELEASE=2"]);
  await engine.importImage("site:local", ['CMD ["httpd", "-f", "-p", "127.0.0.1:8081", "-h", "/www"]']);
  await engine.importImage("site:schema", ["LABEL heal.schema=2"]);
  const tried = (image: string) => shop.run("trial", "web", "--image", image);
  expect(await tried("site:good")).toMatchObject({ code: 0, outcome: "passed" });
  expect(await tried("site:local")).toMatchObject({ code: 4, reason: expect.stringContaining("refused") });
  expect(await tried("site:schema")).toMatchObject({
    code: 3,
    reason: expect.stringContaining("heal.schema"),
  });
  expect(await shop.containers()).toEqual(before);
});
