import { mkdirSync, symlinkSync } from "node:fs";
import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { writeCertificates } from "../support/certificates.ts";
import { succeed } from "../support/process.ts";

const SEEN = { code: 0, states: { web: "healthy" } };

test("the engine is reached over TCP, `exec` included", async ({ app, heal, proxy }) => {
  const web = await app("web");
  const remedies = { cure: { exec: ["rm", "/state/sick"] } };
  await heal.adopt({ services: { web: web.service({ allow: ["cure"], remedies }) } });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({ code: 0, actions: ["web cure done"] });
  expect(proxy.writes()).toContainEqual(expect.stringContaining("/exec"));
});

test("the engine is reached over TLS, and only with a certificate that fits", async ({
  app,
  heal,
  proxy,
}) => {
  heal.policy({ services: servicesOf(await app("web")) });
  await Promise.all([writeCertificates(`${heal.dir}/right`), writeCertificates(`${heal.dir}/wrong`)]);
  heal.env.DOCKER_HOST = await proxy.openTls(`${heal.dir}/right`);
  heal.env.DOCKER_TLS_VERIFY = "1";

  heal.env.DOCKER_CERT_PATH = `${heal.dir}/right`;
  expect(await heal.pass()).toMatchObject(SEEN);

  heal.env.DOCKER_CERT_PATH = `${heal.dir}/wrong`;
  const { code, stdout, stderr } = await heal.run();
  expect(code).toBe(3);
  expect(stdout + stderr).toMatch(/certificate/i);
});

test("the current Docker context is followed", async ({ soundApp: web, heal }) => {
  heal.policy({ services: servicesOf(web) });
  Object.assign(heal.env, { DOCKER_HOST: undefined, DOCKER_CONFIG: `${heal.dir}/docker` });
  await succeed(["docker", "context", "create", "shop", `--docker=host=${web.engine.host}`], {
    env: heal.env,
  });
  await succeed(["docker", "context", "use", "shop"], { env: heal.env });

  expect(await heal.pass()).toMatchObject(SEEN);
});

test("the rootless socket is found", async ({ soundApp: web, heal }) => {
  heal.policy({ services: servicesOf(web) });
  mkdirSync(`${heal.dir}/runtime`);
  symlinkSync(web.engine.socket, `${heal.dir}/runtime/docker.sock`);
  Object.assign(heal.env, { DOCKER_HOST: undefined, XDG_RUNTIME_DIR: `${heal.dir}/runtime` });

  expect(await heal.pass()).toMatchObject(SEEN);
});

test("ssh:// is refused, with the cure", async ({ heal }) => {
  heal.policy({ services: { web: { container: "web" } } });
  heal.env.DOCKER_HOST = "ssh://operator@127.0.0.1";

  const { code, stdout, stderr } = await heal.run();

  expect(code).toBe(2);
  expect(stdout + stderr).toMatch(/run heal on/i);
});
