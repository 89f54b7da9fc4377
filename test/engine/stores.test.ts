import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeCertificates } from "../support/certificates.ts";
import { freshContainer, probe, toolsOf } from "../support/checks.ts";
import { succeed } from "../support/process.ts";
import { listen } from "../support/server.ts";
import { waitFor } from "../support/wait.ts";

const NOBODY = 65_534;

/** A store from Debian as a plain process on loopback, with its output as the container's log. */
async function storeOf(speaks: string, onTestFinished) {
  const dir = mkdtempSync(join(tmpdir(), "heal-store-"));
  chownSync(dir, NOBODY, NOBODY);
  const { port, close } = await listen(createServer());
  close();
  const store = {
    dir,
    port,
    log: "",
    child: undefined,
    container: freshContainer(),
    async run(...argv) {
      store.log = "";
      store.container = freshContainer();
      store.child = spawn(argv[0], argv.slice(1), { cwd: dir, uid: NOBODY, gid: NOBODY });
      for (const output of [store.child.stdout, store.child.stderr])
        output.on("data", (text) => (store.log += text));
      await once(store.child, "spawn");
    },
    async end(signal?) {
      const { child } = store;
      if (child.exitCode !== null || child.signalCode) return;
      if (signal) child.kill(signal);
      await once(child, "exit");
    },
    ask({ timeoutMs = 20_000, routine = false, log = store.log } = {}) {
      const logLines = async () => log.split("\n").map((text) => ({ atMs: Date.now(), text }));
      const context = { container: store.container, tools: toolsOf({ logLines }), options: { routine } };
      return probe({ kind: "tcp", port, speaks, timeoutMs }, context);
    },
    logs: (words: RegExp) => waitFor(`${speaks} to log ${words}`, () => words.test(store.log)),
    async passes(times: number, options?) {
      for (let count = 0; count < times; count++)
        expect(await store.ask(options)).toMatchObject({ verdict: "pass" });
    },
    async failsWhileFrozen(times = 1) {
      store.child.kill("SIGSTOP");
      for (let count = 0; count < times; count++)
        expect(await store.ask({ timeoutMs: 200 })).toMatchObject({ verdict: "fail", timedOut: true });
      store.child.kill("SIGCONT");
      await store.passes(1);
    },
  };
  onTestFinished(async () => {
    await store.end(speaks === "postgres" ? "SIGQUIT" : "SIGKILL");
    rmSync(dir, { recursive: true, force: true });
  });
  return store;
}

test("PostgreSQL needs no password, keeps its log clean, and is starting while it recovers", async ({
  onTestFinished,
}) => {
  const store = await storeOf("postgres", onTestFinished);
  const bin = `/usr/lib/postgresql/${readdirSync("/usr/lib/postgresql").sort().at(-1)}/bin`;
  await store.run(`${bin}/initdb`, "--no-sync", "--no-locale", "--username=shop", "data");
  await store.end();
  expect(await store.ask()).toMatchObject({ verdict: "starting" });

  const serve = async (rule: string, ready: RegExp, ...settings) => {
    await store.end("SIGQUIT");
    writeFileSync(`${store.dir}/data/pg_hba.conf`, rule);
    await store.run(
      `${bin}/postgres`,
      "-Ddata",
      `-p${store.port}`,
      "-h127.0.0.1",
      "-k.",
      "--fsync=off",
      ...settings,
    );
    await store.logs(ready);
  };
  await serve("host all all all scram-sha-256", /ready to accept/);
  await store.passes(20);
  await store.failsWhileFrozen();
  expect(store.log).toMatch(/ready to accept connections\n$/);

  await serve("host all all all trust", /ready to accept/);
  await store.passes(20, { routine: true });
  await store.logs(/does not exist/);
  expect(store.log.split("ready to accept connections\n")[1].trim().split("\n")).toHaveLength(1);

  writeFileSync(`${store.dir}/data/standby.signal`, "");
  await serve("host all all all trust", /entering standby mode/, "--hot_standby=off");
  expect(await store.ask()).toMatchObject({
    verdict: "starting",
    detail: expect.stringContaining("database system"),
  });
});

test("MariaDB counts no connection error, also after a freeze, and is starting while it recovers", async ({
  onTestFinished,
}) => {
  const store = await storeOf("mysql", onTestFinished);
  const settings = ["--no-defaults", `--datadir=${store.dir}/data`, "--innodb-log-file-size=4M"];
  await store.run("mariadb-install-db", ...settings, "--skip-test-db", "--force");
  await store.end();
  const serve = () =>
    store.run(
      "/usr/sbin/mariadbd",
      ...settings,
      `--port=${store.port}`,
      "--bind-address=127.0.0.1",
      `--socket=${store.dir}/s`,
    );
  const query = (sql: string) =>
    succeed(["mariadb", "--no-defaults", "-N", `--socket=${store.dir}/s`, "-e", sql]);
  await serve();
  await store.logs(/socket: .* port/);
  await store.passes(20, { routine: true });
  await store.logs(/Access denied/);
  expect(store.log.match(/Access denied/g)).toHaveLength(1);
  await store.passes(5);
  await store.failsWhileFrozen(5);
  // This is what counts towards max_connect_errors, from which loopback alone is exempt.
  expect(await query("show global status like 'Aborted_connects_preauth'")).toMatch(/\s0\s*$/);

  await query("create database a; create table a.b as select seq from a.seq_1_to_1000");
  await store.end("SIGKILL");
  expect(await store.ask()).toMatchObject({ verdict: "fail" });
  await serve();
  await store.logs(/socket: .* port/);
  await store.end("SIGKILL");
  const [recovering] = /^.*crash recovery.*?\n/s.exec(store.log);
  expect(await store.ask({ log: recovering })).toMatchObject({ verdict: "starting" });
});

test("Redis needs no password, may want TLS, and is starting while it loads", async ({ onTestFinished }) => {
  const store = await storeOf("redis", onTestFinished);
  const serve = (...settings) =>
    store.run("redis-server", "--bind", "127.0.0.1", "--port", `${store.port}`, ...settings);
  await serve("--requirepass", "unknown-to-heal", "--enable-debug-command", "yes");
  await store.logs(/Ready to accept/);
  await store.passes(20);
  await store.failsWhileFrozen();
  expect(store.log).toMatch(/Ready to accept connections.*\n$/);

  for (const command of ["debug populate 5000", "save"])
    await succeed(["redis-cli", "-p", `${store.port}`, "-a", "unknown-to-heal", ...command.split(" ")]);
  await store.end("SIGKILL");
  await serve("--key-load-delay", "10000", "--loading-process-events-interval-bytes", "1024");
  await store.logs(/Loading RDB/);
  expect(await store.ask()).toMatchObject({ verdict: "starting" });

  await writeCertificates(store.dir);
  chownSync(`${store.dir}/key.pem`, NOBODY, NOBODY);
  const files = "--tls-cert-file cert.pem --tls-key-file key.pem --tls-ca-cert-file ca.pem".split(" ");
  for (const wantsCertificate of ["no", "yes"]) {
    await store.end("SIGKILL");
    await serve(
      "--port",
      "0",
      "--tls-port",
      `${store.port}`,
      "--tls-auth-clients",
      wantsCertificate,
      ...files,
    );
    await store.logs(/Ready to accept/);
    await store.passes(5, { routine: true });
    await store.logs(/Error accepting/);
    expect(store.log.match(/Error accepting/g).length).toBeLessThanOrEqual(2);
  }
});
