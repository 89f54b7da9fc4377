import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runChecks } from "../src/checks/run.ts";
import type { Service } from "../src/model/policy.ts";
import { scrubberOf } from "../src/model/secrets.ts";
import { writeCertificates } from "../test/support/certificates.ts";
import { freshContainer, toolsOf } from "../test/support/checks.ts";
import { type Figure, figure } from "./figure.ts";

const SERVICES = 100;
const ROUNDS_A_MINUTE = 12;
const WARM_UP_ROUNDS = 24;
/** In a process of its own, so that its work is not counted. */
const SERVER = `const answer = (s) => s.on("error", () => {}).once("data", (d) =>
  d[0] === 42 ? s.write("+PONG\\r\\n") : s.end("HTTP/1.1 200 OK\\r\\nContent-Length: 2\\r\\n\\r\\nok"));
const [cert, key] = ["cert.pem", "key.pem"].map((file) => require("fs").readFileSync(file));
const plain = require("net").createServer(answer).listen(0, "127.0.0.1", () => {
  const secure = require("tls").createServer({ cert, key }, answer).listen(0, "127.0.0.1", () =>
    console.log(JSON.stringify([plain.address().port, secure.address().port])));
});`;

/** The CPU time of a minute's checks of 100 services, beside that of as many bare exchanges. */
export async function benchProbes(): Promise<Figure[]> {
  const cwd = mkdtempSync(join(tmpdir(), "heal-probes-"));
  await writeCertificates(cwd);
  const server = spawn(process.execPath, ["-e", SERVER], { cwd });
  const [port, securePort] = JSON.parse(String(await once(server.stdout, "data")));
  const tools = { ...toolsOf(), scrub: scrubberOf([{ value: "a-policy-secret", mask: "[secret]" }]) };
  const containers = [freshContainer({ secrets: [{ value: "its-own-secret", mask: "[secret]" }] })];
  const request = { headers: {}, timeoutMs: 5000, port };
  const checking = (service: Partial<Service>) => async (): Promise<void> => {
    const [result] = await runChecks({ http: [], direct: [], ...service }, containers, tools);
    if (result?.verdict !== "pass") throw new Error(result?.detail);
  };
  const bare = (): Promise<void> =>
    new Promise((resolve) => {
      const socket = connect(port, "127.0.0.1").on("data", () => socket.destroy());
      socket.on("close", () => resolve()).write("GET");
    });
  const contenders: [string, () => Promise<void>][] = [
    ["a bare exchange", bare],
    ["`url`", checking({ http: [{ ...request, url: `http://127.0.0.1:${port}/` }] })],
    [
      "`port` with `contains`",
      checking({ direct: [{ ...request, kind: "http", path: "/", contains: "ok" }] }),
    ],
    [
      "`url` with HTTPS",
      checking({
        http: [{ ...request, url: `https://127.0.0.1:${securePort}/`, tls: { ca: join(cwd, "ca.pem") } }],
      }),
    ],
    ["`speaks: redis`", checking({ direct: [{ ...request, kind: "tcp", speaks: "redis" }] })],
  ];
  const figures: Figure[] = [];
  for (const [name, probe] of contenders) {
    await cpuSecondsOf(probe, WARM_UP_ROUNDS);
    figures.push(
      figure(`100 services every 5 s, ${name}`, await cpuSecondsOf(probe, ROUNDS_A_MINUTE), "CPU s/min", 1),
    );
  }
  server.kill();
  rmSync(cwd, { recursive: true });
  return figures;
}

async function cpuSecondsOf(probe: () => Promise<void>, rounds: number): Promise<number> {
  const before = process.cpuUsage();
  for (let round = 0; round < rounds; round++) {
    await Promise.all(Array.from({ length: SERVICES }, probe));
    await sleep(50);
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}
