import { DAY } from "./time.ts";

export const HISTORY_MS = 90 * DAY;

/** What one look at a service tells its history. */
export interface Look {
  service: string;
  atMs: number;
  /** `starting`: no check has decided yet. `stopped`: by an operator. */
  state: "up" | "down" | "starting" | "stopped" | "unknown";
  reason: string;
  /** The first failed check, or the exit, where that came before this look. */
  failingSinceMs?: number;
  /** Its start, if it is up and nothing checks it. heal calls such a service well only some seconds later. */
  servingSinceMs?: number;
  /** The pause, maintenance window or deploy that covers it. */
  hold?: string;
  /** The latest thing that could have ended an outage. */
  cure?: { by: string; atMs: number };
  responseMs?: number;
  /** The newest of its containers. */
  container?: Omit<Ran, "seenAtMs">;
  /** Oldest first. The same one may be given again and again. */
  crashes?: Crash[];
}

/** An exit after which Docker itself restarts the container, or an OOM kill of one of its processes. */
export interface Crash {
  atMs: number;
  /** Unset while Docker waits to restart it. The same as `atMs` if the service went on serving. */
  backAtMs?: number;
  cause: string;
  endedBy: "docker" | "itself";
}

/** A container that a service has had. Replicas of one deploy count as one. */
export interface Ran {
  image: string;
  imageId: string;
  createdAtMs: number;
  seenAtMs: number;
}

/** The images of a deploy, by their caption. */
export type DeployImages = Partial<Record<"Deployed" | "Known good" | "Before", string>>;

/** A tag can move, so the id goes with it. */
export function imageText(name: string, id: string): string {
  const short = id.replace(/^sha256:/, "").slice(0, 12);
  return name.includes(short) ? `image ${short}` : `${name} (image ${short})`;
}

export interface Totals {
  upMs: number;
  downMs: number;
  plannedMs: number;
  outages: number;
}

/** A time in which a service stood the same. Time that lies in no period was not watched. */
export interface Period {
  kind: "up" | "down" | "planned";
  fromMs: number;
  toMs: number;
  cause?: string;
  /** An action of heal's, or `docker`, `deploy`, `operator`, `itself`, `stop` or `unknown`. Unset while an outage lasts. */
  endedBy?: string;
  /** Set where it stands for several periods of a day that had too many to keep. */
  merged?: Totals;
}

/** The response times of ten minutes. */
export type ResponseTimes = [fromMs: number, count: number, sumMs: number, slowestMs: number];

export function totalsOf({ kind, fromMs, toMs, merged }: Period): Totals {
  const spent = (wanted: Period["kind"]): number => (kind === wanted ? toMs - fromMs : 0);
  return (
    merged ?? {
      upMs: spent("up"),
      downMs: spent("down"),
      plannedMs: spent("planned"),
      outages: Number(kind === "down"),
    }
  );
}

export function sumOf(all: Totals[]): Totals {
  const sum = { upMs: 0, downMs: 0, plannedMs: 0, outages: 0 };
  for (const each of all) {
    sum.upMs += each.upMs;
    sum.downMs += each.downMs;
    sum.plannedMs += each.plannedMs;
    sum.outages += each.outages;
  }
  return sum;
}
