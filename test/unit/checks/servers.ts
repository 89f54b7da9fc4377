import { readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { createServer } from "node:net";
import { onTestFinished } from "vitest";
import { expireCertificate, writeCertificates } from "../../support/certificates.ts";
import { listen } from "../../support/server.ts";
import { scratchDir } from "../config/policy-file.ts";

async function portOf(server) {
  const { port, close } = await listen(server);
  onTestFinished(close);
  return port;
}

export const site = (listener) => portOf(createHttpServer(listener));

export const socketServer = (serve) => portOf(createServer((socket) => serve(socket.on("error", () => {}))));

/** Answers any request with these bytes. */
export const rawSite = (reply) => socketServer((socket) => socket.once("data", () => socket.end(reply)));

export async function secureSite(listener, { expired = false, ...options } = {}) {
  const dir = scratchDir();
  await writeCertificates(dir);
  if (expired) await expireCertificate(dir);
  const [cert, key] = ["cert", "key"].map((name) => readFileSync(`${dir}/${name}.pem`));
  return { port: await portOf(createHttpsServer({ cert, key, ...options }, listener)), ca: `${dir}/ca.pem` };
}

export async function closedPort() {
  const { port, close } = await listen(createServer());
  close();
  return port;
}
