import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { HealError, messageOf, systemCode } from "../model/error.ts";

export interface TlsSettings {
  ca?: Buffer;
  cert?: Buffer;
  key?: Buffer;
  rejectUnauthorized: boolean;
}

export type Endpoint = { shown: string } & (
  | { socketPath: string }
  | { host: string; port: number; tls?: TlsSettings }
);

const SYSTEM_SOCKET = "/var/run/docker.sock";
const DOCKER_TLS_FILES = ["ca.pem", "cert.pem", "key.pem"];
const AUTOHEAL_TLS_FILES = ["ca.pem", "client-cert.pem", "client-key.pem"];

/**
 * Finds the engine as the docker command would: DOCKER_HOST, the current context, then the usual sockets.
 * autoheal's DOCKER_SOCK takes the place of those sockets.
 */
export function findEndpoint(
  env: NodeJS.ProcessEnv,
  exists: (path: string) => boolean = existsSync,
): Endpoint {
  const configDir = env.DOCKER_CONFIG || join(env.HOME || homedir(), ".docker");
  if (env.DOCKER_HOST) {
    const wantsTls = Boolean(env.DOCKER_TLS_VERIFY || env.DOCKER_TLS) || env.DOCKER_HOST.endsWith(":2376");
    const tls = wantsTls ? readTls(env.DOCKER_CERT_PATH || configDir, true) : undefined;
    return parseAddress(env.DOCKER_HOST, "DOCKER_HOST", tls);
  }
  const context = env.DOCKER_CONTEXT || currentContext(configDir);
  if (context && context !== "default") return contextEndpoint(configDir, context);
  if (env.DOCKER_SOCK) return autohealEndpoint(env.DOCKER_SOCK);

  // Cron does not set XDG_RUNTIME_DIR.
  const rootless = join(env.XDG_RUNTIME_DIR || `/run/user/${process.getuid?.()}`, "docker.sock");
  const socketPath = [SYSTEM_SOCKET, rootless].find(exists) ?? SYSTEM_SOCKET;
  return { socketPath, shown: `unix://${socketPath}` };
}

function currentContext(configDir: string): string | undefined {
  const file = join(configDir, "config.json");
  if (!existsSync(file)) return undefined;
  return readJson<{ currentContext?: string }>(file, "Mend the file, or set DOCKER_HOST.").currentContext;
}

function contextEndpoint(configDir: string, name: string): Endpoint {
  const folder = createHash("sha256").update(name).digest("hex");
  const meta = readJson<{ Endpoints?: { docker?: { Host?: string; SkipTLSVerify?: boolean } } }>(
    join(configDir, "contexts", "meta", folder, "meta.json"),
    `The Docker context "${name}" is selected: choose another with \`docker context use\`, or set DOCKER_HOST.`,
  );
  const { Host = "", SkipTLSVerify = false } = meta.Endpoints?.docker ?? {};
  const tlsDir = join(configDir, "contexts", "tls", folder, "docker");
  const tls = SkipTLSVerify || existsSync(tlsDir) ? readTls(tlsDir, !SkipTLSVerify) : undefined;
  return parseAddress(Host, `The Docker context "${name}"`, tls);
}

/** autoheal gives the address to curl, so a missing port is HTTP's and not Docker's. */
function autohealEndpoint(address: string): Endpoint {
  if (address.startsWith("tcps://")) {
    const tls = readTls("/certs", true, AUTOHEAL_TLS_FILES);
    return parseAddress(address.replace("tcps", "tcp"), "DOCKER_SOCK", tls, 443);
  }
  return parseAddress(address.includes("://") ? address : `unix://${address}`, "DOCKER_SOCK", undefined, 80);
}

function parseAddress(
  address: string,
  origin: string,
  tls: TlsSettings | undefined,
  defaultPort = tls ? 2376 : 2375,
): Endpoint {
  if (address.startsWith("unix://")) {
    return { socketPath: address.slice("unix://".length) || SYSTEM_SOCKET, shown: address };
  }
  if (address.startsWith("ssh://")) {
    throw new HealError(
      "engine-setting",
      `${origin} is an ssh:// address, which heal refuses because the host key would go unchecked.`,
      "Install and run heal on that host instead.",
    );
  }
  const url = URL.parse(address.includes("://") ? address : `tcp://${address}`);
  if (url?.protocol !== "tcp:" || !url.hostname) {
    throw new HealError(
      "engine-setting",
      `${origin} is not the address of a Docker engine.`,
      "Use the form unix:///var/run/docker.sock or tcp://HOST:PORT.",
    );
  }
  const port = Number(url.port) || defaultPort;
  return { host: url.hostname.replace(/^\[|\]$/g, ""), port, tls, shown: `tcp://${url.hostname}:${port}` };
}

/** Each file is optional: an engine need not ask for a client's certificate, and its own may be from a public CA. */
function readTls(folder: string, rejectUnauthorized: boolean, names = DOCKER_TLS_FILES): TlsSettings {
  const [ca, cert, key] = names.map((name) => readPem(join(folder, name)));
  return { ca, cert, key, rejectUnauthorized };
}

function readPem(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    const cure = "It is part of the engine's TLS settings: make it a file that this user may read.";
    throw new HealError("engine-setting", `Cannot read ${file} (${systemCode(error)}).`, cure);
  }
}

function readJson<T>(file: string, cure: string): T {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch (error) {
    // A parser's message quotes the text, and this file may hold registry passwords.
    const cause = error instanceof SyntaxError ? "it is not valid JSON" : messageOf(error);
    throw new HealError("engine-setting", `Cannot read ${file}: ${cause}.`, cure);
  }
}
