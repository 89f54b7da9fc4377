import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { SocketAddress } from "node:net";
import { endianness } from "node:os";
import { type Container, HOST_NETWORK } from "../model/container.ts";
import { unlessUnreadable } from "../model/unreadable.ts";
import type { CheckTools } from "./check.ts";

export interface Listener {
  ip: string;
  port: number;
  /** It is bound to every address. */
  everywhere: boolean;
  inode: string;
}

const LISTENING = /^ *\d+: ([0-9A-F]{8}|[0-9A-F]{32}):([0-9A-F]{4}) \S+ 0A(?: +\S+){5} +(\d+)/gm;
const LOOPBACK = /^(127\.|::1$)/;

/** The TCP ports on which others can reach a container: as the kernel shows them, or else as it exposes them. */
export async function listeningPorts(container: Container): Promise<number[]> {
  const onHost = container.addresses.some(({ network }) => network === HOST_NETWORK);
  const all = listenersOf(container);
  // The table covers a whole network namespace, which other containers or the host may share.
  const own = all && socketsOf(String(container.pid));
  const isKnown = all && (own || !(onHost || container.networkOwner));
  const ports = isKnown
    ? all
        .filter(({ ip, inode }) => (onHost || !LOOPBACK.test(ip)) && (own?.has(inode) ?? true))
        .map(({ port }) => port)
    : container.exposedPorts;
  return [...new Set(ports)].sort((a, b) => a - b);
}

/** Reads the same table inside a container that has its network to itself. Empty where its image has no `grep`. */
export async function portsSeenInside(
  { id }: Container,
  inventory: CheckTools["inventory"],
  timeoutMs: number,
  invokedBy = "heal init",
): Promise<number[]> {
  const argv = ["grep", "-hs", " 0A ", "/proc/net/tcp", "/proc/net/tcp6"];
  const result = await inventory.exec({ containerId: id, argv, timeoutMs, invokedBy });
  const listeners = result.kind === "exited" ? parseListeners(result.output) : [];
  return [...new Set(listeners.filter(({ ip }) => !LOOPBACK.test(ip)).map(({ port }) => port))];
}

/** What listens in a container's network namespace. Unset where heal cannot see its process. */
export function listenersOf({ id, pid }: Container): Listener[] | undefined {
  // Under another engine or in another PID namespace, that number is some other process.
  if (!pid || !readText(`/proc/${pid}/cgroup`)?.includes(id)) return undefined;
  const table = readText(`/proc/${pid}/net/tcp`);
  return table === undefined ? undefined : parseListeners(table + (readText(`/proc/${pid}/net/tcp6`) ?? ""));
}

export function parseListeners(table: string): Listener[] {
  return [...table.matchAll(LISTENING)].map(([, address = "", port = "", inode = ""]) => ({
    ip: ipOf(address),
    port: Number.parseInt(port, 16),
    everywhere: /^0+$/.test(address),
    inode,
  }));
}

/** The kernel prints an address as 32-bit words in the machine's byte order. */
function ipOf(hex: string): string {
  const bytes = Buffer.from(hex, "hex");
  if (endianness() === "LE") bytes.swap32();
  if (bytes.length === 4) return bytes.join(".");
  const address = bytes.toString("hex").replace(/(.{4})(?!$)/g, "$1:");
  return new SocketAddress({ address, family: "ipv6" }).address.replace(/^::ffff:(?=.*\.)/, "");
}

/** The inodes of the sockets that a process and its descendants hold. Unset where heal may not look. */
function socketsOf(root: string): Set<string> | undefined {
  const inodes = new Set<string>();
  const pids = new Set([root]);
  if (readText(`/proc/${root}/task/${root}/children`) === undefined) return undefined;
  if (!unlessUnreadable(() => readlinkSync(`/proc/${root}/exe`))) return undefined;
  for (const pid of pids) {
    for (const descriptor of unlessUnreadable(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const target = unlessUnreadable(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`));
      if (target?.startsWith("socket:[")) inodes.add(target.slice("socket:[".length, -1));
    }
    for (const task of unlessUnreadable(() => readdirSync(`/proc/${pid}/task`)) ?? []) {
      for (const child of readText(`/proc/${pid}/task/${task}/children`)?.match(/\d+/g) ?? [])
        pids.add(child);
    }
  }
  return inodes;
}

function readText(path: string): string | undefined {
  return unlessUnreadable(() => readFileSync(path, "latin1"));
}
