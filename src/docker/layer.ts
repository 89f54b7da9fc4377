import { posix } from "node:path";
import { PassThrough, type Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type Dockerode from "dockerode";
import { extract, type Headers, pack } from "tar-stream";
import type { Container } from "../model/container.ts";
import type { CopiedFile } from "../model/release.ts";
import { MINUTE, SECOND } from "../model/time.ts";
import { type Connection, streamFrom, unless } from "./connection.ts";

interface Entry {
  path: string;
  header: Headers;
  content: Buffer;
}

interface Change {
  Path: string;
  Kind: number;
}

const ADDED = 1;
const DELETED = 2;
/** Each request leaves events in the engine's short log. Past this many, one export of the whole container is read. */
const MOST_REQUESTS = 24;
/** Python leaves hundreds of these, and makes them again. */
const CACHE = /\/__pycache__(\/|$)/;
const MOST_FILES = 50;
const CALL = { what: "read a container's files", needs: "CONTAINERS=1", timeoutMs: 2 * MINUTE };
const LONGEST_READ_MS = MINUTE;

/** What a container has written outside its mounts, as a tar archive. Nothing, if that is over `maxBytes` or takes too long. */
export function readLayer(connection: Connection, id: string, maxBytes: number): Promise<Buffer | undefined> {
  return connection.call(CALL, async ({ docker }) => {
    const entries = await changedEntries(docker, id, () => true, maxBytes);
    return entries && toTar(entries.map(({ path, header, content }) => [{ ...header, name: path }, content]));
  });
}

/**
 * The files that were put into a container before it started, as Compose does with inline configs and secrets.
 * They came in a tar archive, so their dates are whole seconds, which those of a program's own files are not.
 * Nothing, if they are over `maxBytes` or take too long to find.
 */
export function readCopiedFiles(
  connection: Connection,
  { id, createdAtMs, startedAtMs = 0 }: Container,
  maxBytes: number,
): Promise<CopiedFile[] | undefined> {
  return connection.call(CALL, async ({ docker, skewMs }) => {
    const slackMs = skewMs === 0 ? SECOND : 2 * SECOND;
    const dateOf = ({ mtime }: Headers): number => (mtime?.getTime() ?? 0) - skewMs;
    const isNew = (header: Headers): boolean => dateOf(header) >= createdAtMs - slackMs;
    // A program that unpacks an archive of its own leaves whole seconds too, but old ones, and usually many.
    const older = { files: 0, bytes: 0 };
    const areFew = (): boolean => older.files <= MOST_FILES && older.bytes <= maxBytes / 2;
    const wanted = (header: Headers): boolean => {
      if (header.type !== "file" || dateOf(header) > startedAtMs + slackMs) return false;
      if (isNew(header)) return (header.size ?? 0) <= maxBytes;
      older.files++;
      older.bytes += header.size ?? 0;
      return areFew();
    };
    const entries = await changedEntries(docker, id, wanted, 16 * maxBytes);
    if (!entries) return undefined;
    const files: CopiedFile[] = [];
    let bytes = 0;
    for (const { path, header, content } of entries) {
      if (!(isNew(header) || areFew()) || !(await hasWholeSeconds(docker, id, path))) continue;
      const { mode = 0o444, uid = 0, gid = 0 } = header;
      files.push({ path, mode, uid, gid, base64: content.toString("base64") });
      bytes += content.length;
      if (bytes > maxBytes) return undefined;
    }
    return files;
  });
}

export function archiveOf(files: CopiedFile[]): Promise<Buffer> {
  return toTar(
    files.map(({ path, base64, ...owner }) => [{ ...owner, name: path }, Buffer.from(base64, "base64")]),
  );
}

function toTar(entries: [Headers, Buffer][]): Promise<Buffer> {
  const archive = pack();
  for (const [header, content] of entries) archive.entry({ ...header, name: header.name.slice(1) }, content);
  archive.finalize();
  return buffer(archive.pipe(new PassThrough()));
}

async function changedEntries(
  docker: Dockerode,
  id: string,
  wanted: (header: Headers) => boolean,
  maxBytes: number,
): Promise<Entry[] | undefined> {
  const container = docker.getContainer(id);
  // For the engine's `null`, dockerode gives a Buffer.
  const reply: Change[] | Buffer = await container.changes();
  const changes = Array.isArray(reply)
    ? reply.filter(({ Kind, Path }) => Kind !== DELETED && !CACHE.test(Path))
    : [];
  const { Mounts, HostConfig } = await container.inspect();
  const mounted = [
    ...(Mounts ?? []).map(({ Destination }) => Destination),
    ...Object.keys(HostConfig.Tmpfs ?? {}),
    "/sbin/docker-init",
    "/usr/sbin/docker-init",
  ];
  const paths = new Set(changes.map(({ Path }) => Path).filter((path) => !mounted.includes(path)));
  const roots = rootsOf(changes, mounted);
  const entries: Entry[] = [];
  const untilMs = performance.now() + LONGEST_READ_MS;
  let bytes = 0;
  for (const root of roots.length > MOST_REQUESTS ? ["/"] : roots) {
    const request =
      root === "/"
        ? streamFrom(docker, `/containers/${id}/export`)
        : streamFrom(docker, `/containers/${id}/archive?`, { path: root });
    // A running program may have deleted it since.
    const archive = await unless(404, request);
    if (!archive) continue;
    const isWhole = await eachEntry(archive, untilMs, async (header, content) => {
      const path = posix.resolve(posix.dirname(root), header.name);
      if (!paths.has(path) || !wanted(header)) return;
      bytes += header.size ?? 0;
      if (bytes <= maxBytes) entries.push({ path, header, content: await buffer(content) });
    });
    if (!isWhole || bytes > maxBytes) return undefined;
  }
  return entries;
}

/** The fewest paths that hold every change and no mount: a new folder stands for all that is in it. */
function rootsOf(changes: Change[], mounted: string[]): string[] {
  const holdsMount = (path: string): boolean => mounted.some((each) => `${each}/`.startsWith(`${path}/`));
  const parents = new Set(changes.map(({ Path }) => posix.dirname(Path)));
  const whole = new Set(
    changes
      .filter(({ Path, Kind }) => !holdsMount(Path) && (Kind === ADDED || !parents.has(Path)))
      .map(({ Path }) => Path),
  );
  return [...whole].filter((path) => !whole.has(posix.dirname(path)));
}

/** False if the time ran out. */
async function eachEntry(
  archive: Readable,
  untilMs: number,
  visit: (header: Headers, content: Readable) => Promise<void>,
): Promise<boolean> {
  const entries = extract();
  entries.on("entry", (header, content, next) => {
    const copy = content.pipe(new PassThrough());
    visit(header, copy).then(() => {
      copy.resume();
      next();
    }, next);
  });
  const signal = AbortSignal.timeout(Math.max(0, Math.ceil(untilMs - performance.now())));
  await pipeline(archive, entries, { signal }).catch((error) => {
    if (!signal.aborted) throw error;
  });
  return !signal.aborted;
}

async function hasWholeSeconds(docker: Dockerode, id: string, path: string): Promise<boolean> {
  const reply = await unless(404, streamFrom(docker, `/containers/${id}/archive?`, { path }, "HEAD"));
  reply?.resume();
  const stat = Buffer.from(String(reply?.headers["x-docker-container-path-stat"] ?? ""), "base64");
  return /"mtime":"[^".]+"/.test(stat.toString());
}
