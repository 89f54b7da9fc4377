import { readFileSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import { expect, onTestFinished, test, vi } from "vitest";
import { Connection } from "../../../src/docker/connection.ts";
import { findEndpoint } from "../../../src/docker/endpoint.ts";
import { writeCertificates } from "../../support/certificates.ts";
import { listen } from "../../support/server.ts";
import { scratchDir } from "../config/policy-file.ts";

/** A TLS server that gives its version and answers nothing else, with only ca.pem left for the client. */
async function engineWithoutClientCertificates() {
  const folder = scratchDir();
  await writeCertificates(folder);
  const [cert, key] = ["cert", "key"].map((name) => readFileSync(`${folder}/${name}.pem`));
  for (const name of ["cert", "key"]) rmSync(`${folder}/${name}.pem`);
  const version = JSON.stringify({ ApiVersion: "1.45", Os: "linux", Arch: "arm64" });
  const server = await listen(
    createServer({ cert, key }, ({ url }, reply) => url === "/version" && reply.end(version)),
  );
  vi.stubEnv("DOCKER_HOST", `tcp://127.0.0.1:${server.port}`);
  vi.stubEnv("DOCKER_TLS_VERIFY", "1");
  vi.stubEnv("DOCKER_CERT_PATH", folder);
  onTestFinished(() => {
    server.close();
    vi.unstubAllEnvs();
  });
  return findEndpoint(process.env);
}

const CALL = { what: "answer", needs: "PING=1" };

test("DOCKER_CERT_PATH may hold only ca.pem, and the variables stay for a deploy's command", async () => {
  const endpoint = await engineWithoutClientCertificates();
  expect(await new Connection(endpoint).call(CALL, async ({ platform }) => platform)).toBe("linux/arm64");
  expect(process.env.DOCKER_HOST).toBe(endpoint.shown);
});

test("a read ends at the connection's time limit", async () => {
  const connection = new Connection(await engineWithoutClientCertificates(), 300);
  await expect(connection.call(CALL, ({ docker }) => docker.ping())).rejects.toThrow(
    "no whole answer in 300ms",
  );
});
