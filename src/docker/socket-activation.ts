import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { HealError } from "../model/error.ts";
import { SECOND } from "../model/time.ts";
import { unlessUnreadable } from "../model/unreadable.ts";

/** What systemd knows of Docker. */
export interface DockerUnits {
  /** The paths of docker.socket. */
  sockets: string[];
  /** systemd listens on them, and starts Docker for whoever connects. */
  isListening: boolean;
  mainPid: number;
  /** Why Docker is down. Unset if it runs, is starting, or has not been started since the boot. */
  down?: HealError;
  /** It is on its way down, and may be started again next. */
  isStopping: boolean;
}

const PROPERTIES = "Id,ActiveState,Job,Listen,MainPID,Result,InactiveEnterTimestampMonotonic";
/** Calls that come this close together share one answer. */
const ANSWER_LIFE_MS = 100;
/** A shutdown gives containers 10 s unless they ask for more, and takes a few more itself. */
const SHUTDOWN_MS = 30 * SECOND;

/**
 * Under systemd any connection to Docker's socket starts Docker, also while it is shutting down. So heal asks
 * systemd before it connects.
 */
export class SocketActivation {
  private applies = existsSync("/run/systemd/system");
  private answer?: { units: Promise<DockerUnits | undefined>; expiresMs: number };
  private isAccepting?: () => boolean;

  constructor(private readonly socketPath: string) {}

  /** Waits out a shutdown, to tell a restart, which is no news, from a stop. */
  async lookOnceSettled(): Promise<DockerUnits | undefined> {
    const untilMs = performance.now() + SHUTDOWN_MS;
    for (;;) {
      const units = await this.look();
      if (!units?.isStopping || performance.now() > untilMs) return units;
      await sleep(SECOND / 2);
    }
  }

  /** Unset where Docker is known to run, and where the socket is not systemd's. */
  async look(): Promise<DockerUnits | undefined> {
    if (!this.applies || this.isAccepting?.()) return undefined;
    if (!this.answer || performance.now() > this.answer.expiresMs) {
      const answer = { units: this.ask(), expiresMs: Number.POSITIVE_INFINITY };
      this.answer = answer;
      await answer.units;
      answer.expiresMs = performance.now() + ANSWER_LIFE_MS;
    }
    return this.answer.units;
  }

  private async ask(): Promise<DockerUnits | undefined> {
    const args = ["show", "docker.socket", "docker.service", `--property=${PROPERTIES}`];
    // A systemd that does not answer must not keep heal from an engine that does.
    const reply = await promisify(execFile)("systemctl", args, { timeout: 5 * SECOND }).catch(
      () => undefined,
    );
    if (!reply) return undefined;
    const units = parseUnits(reply.stdout);
    this.applies = units.sockets.some((path) => realPath(path) === realPath(this.socketPath));
    if (!this.applies) return undefined;
    this.isAccepting = units.down ? undefined : listenerOf(units);
    return units;
  }
}

/** Reads the output of `systemctl show` for both units. */
export function parseUnits(text: string): DockerUnits {
  const values = (unit: string, name: string): string[] => {
    const lines = text.split("\n\n").find((block) => block.includes(`Id=docker.${unit}`)) ?? "";
    return [...lines.matchAll(new RegExp(`^${name}=(.*)$`, "gm"))].map(([, value = ""]) => value);
  };
  const service = (name: string): string => values("service", name).join();
  const state = service("ActiveState");
  const hasEnded =
    state === "failed" || (state === "inactive" && service("InactiveEnterTimestampMonotonic") !== "0");
  // Between the two halves of a restart the unit is inactive, with its job still there.
  const isStopping = state === "deactivating" || (hasEnded && service("Job") !== "");
  return {
    sockets: values("socket", "Listen").map((entry) => entry.replace(/ \(\w+\)$/, "")),
    isListening: values("socket", "ActiveState").includes("active"),
    mainPid: Number(service("MainPID")),
    down: hasEnded || isStopping ? whyDown(service("Result"), isStopping) : undefined,
    isStopping,
  };
}

function whyDown(result: string, isStopping: boolean): HealError {
  if (result !== "success") {
    return new HealError(
      "engine-unreachable",
      `Docker has failed (systemd says: ${result}).`,
      "See why with `journalctl -u docker -n 50`, then run: systemctl start docker",
    );
  }
  const what = isStopping ? "is being stopped or restarted" : "has been stopped";
  return new HealError(
    "engine-stopped",
    `Docker ${what} through systemd, and heal does not start it.`,
    "When it should run again: systemctl start docker",
  );
}

/**
 * dockerd closes its listening socket as the first step of a shutdown. Checking that it still holds it costs one
 * system call, where asking systemd costs a process. Only root may see this.
 */
function listenerOf({ sockets, mainPid }: DockerUnits): (() => boolean) | undefined {
  const listeners = [
    ...(unlessUnreadable(() => readFileSync("/proc/net/unix", "utf8")) ?? "").matchAll(
      / 00010000 \w+ \w+ +(\d+) (.+)$/gm,
    ),
  ].flatMap(([, inode, path = ""]) => (sockets.includes(path) ? [`socket:[${inode}]`] : []));
  const isListener = (file: string): boolean =>
    listeners.includes(unlessUnreadable(() => readlinkSync(file)) ?? "");
  const folder = `/proc/${mainPid}/fd`;
  const held = unlessUnreadable(() => readdirSync(folder))?.find((name) => isListener(`${folder}/${name}`));
  return held === undefined ? undefined : () => isListener(`${folder}/${held}`);
}

function realPath(path: string): string {
  return unlessUnreadable(() => realpathSync(path)) ?? path;
}
