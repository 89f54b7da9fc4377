import type { ProtocolName } from "../../model/check.ts";

/** What a container says of the software in it. */
export interface Program {
  image: string;
  /** Its entrypoint and command. */
  command: string;
}

const PROTOCOLS: [name: ProtocolName, port: number, words: RegExp][] = [
  ["postgres", 5432, /\b(postgres(ql)?|postgis|timescaledb|pgvector|pgbouncer)\b/],
  ["mysql", 3306, /\b(mysqld?|mariadbd?|percona)\b/],
  ["redis", 6379, /\b(redis|valkey|keydb|dragonfly)\b/],
];

/** Databases and brokers whose protocols heal does not speak. */
const STORE_PORTS = [1433, 1521, 1883, 4222, 5672, 7687, 9042, 9092, 11211, 26257, 27017];
const STORE_IMAGE =
  /^(postgres(ql)?|postgis|timescaledb(-ha)?|pgvector|mysql(-server)?|mariadb|percona(-server)?|redis(-stack(-server)?)?|valkey|keydb|dragonfly|mongo(db)?|memcached|rabbitmq|(cp-)?kafka|(cp-)?zookeeper|nats|etcd|elasticsearch|opensearch|meilisearch|clickhouse(-server)?|cassandra|scylla|cockroach|couchdb|influxdb|neo4j|minio|qdrant)$/;
/** File transfer, SSH, mail, DNS, directories and debuggers. Some take a stray request for an attack. */
const SENSITIVE_PORTS = [21, 22, 25, 53, 110, 143, 389, 465, 587, 636, 993, 995, 2345, 5005, 5678, 9229];

const PROXY = /^(nginx|openresty|traefik|caddy|haproxy|envoy|varnishd?)(-(proxy|unprivileged|light))?$/;

/** The protocols that a port probably speaks, by its number or the container's program. */
export function likelyProtocols(port: number, { image, command }: Program): ProtocolName[] {
  const usual = PROTOCOLS.filter(([, number]) => number === port);
  const named = PROTOCOLS.filter(([, , words]) => words.test(`${imageWord(image)} ${command}`));
  return (usual.length > 0 ? usual : named).map(([name]) => name);
}

/** Nothing is sent to such a port but what `likelyProtocols` names. */
export function isReserved(port: number): boolean {
  return isStorePort(port) || SENSITIVE_PORTS.includes(port);
}

export function isStore({ image }: Program, ports: number[]): boolean {
  return STORE_IMAGE.test(imageWord(image)) || ports.some(isStorePort);
}

/** The name of the proxy or web server that it runs, if it is a well-known one. */
export function proxyProgram({ image, command }: Program): string | undefined {
  const words = [...command.split(/[\s;&'"]+/).filter((word) => !word.startsWith("/etc/")), image];
  return words.map((word) => PROXY.exec(imageWord(word))?.[1]).find(Boolean);
}

function isStorePort(port: number): boolean {
  return STORE_PORTS.includes(port) || PROTOCOLS.some(([, number]) => number === port);
}

/** `postgres` for `registry.example:5000/library/postgres:16@sha256:...`. */
function imageWord(image: string): string {
  return image.split("/").at(-1)?.split(/[:@]/)[0] ?? "";
}
