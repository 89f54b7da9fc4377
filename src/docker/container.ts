import { constants } from "node:os";
import type { ContainerInfo, ContainerInspectInfo } from "dockerode";
import { couldNotRun } from "../model/command-failure.ts";
import type {
  Container,
  ContainerStatus,
  ContainerSummary,
  Health,
  PublishedPort,
  RestartPolicy,
} from "../model/container.ts";
import { type Scrub, scrubberFor } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";
import { SECOND } from "../model/time.ts";
import { toAddresses, toExposedPorts, toLostNetwork } from "./addresses.ts";
import { secretsOf } from "./container-secrets.ts";
import { toMounts } from "./mounts.ts";

const NANOS_PER_MS = 1e6;
export const DEFAULT_STOP_TIMEOUT_S = 10;
const DEFAULT_HEALTH_PERIOD_MS = 30 * SECOND;
const DEFAULT_HEALTH_RETRIES = 3;
const SIGRTMIN = 34;
const UP_FOR_MINUTES = /^Up (About an hour|\d+ (minutes|hours|days|weeks|months|years))/;

const PODMAN_STATES: Record<string, ContainerStatus> = {
  configured: "created",
  initialized: "created",
  stopping: "running",
  stopped: "exited",
};

export type InspectReply = ContainerInspectInfo & { Config: { StopSignal?: string; StopTimeout?: number } };

export function toSummary(reply: ContainerInfo, skewMs: number): ContainerSummary {
  // A legacy link adds names of the form /other/alias.
  const name = reply.Names.find((each) => each.lastIndexOf("/") === 0) ?? `/${reply.Id.slice(0, 12)}`;
  const exitCode = /^Exited \((-?\d+)\)/.exec(reply.Status ?? "")?.[1];
  return {
    id: reply.Id,
    name: name.slice(1),
    labels: reply.Labels ?? {},
    status: statusOf(reply.State),
    createdAtMs: reply.Created * SECOND - skewMs,
    imageId: reply.ImageID,
    hostPorts: (reply.Ports ?? []).flatMap(({ PublicPort, Type }) =>
      PublicPort && Type === "tcp" ? [PublicPort] : [],
    ),
    networkOwner: networkOwnerOf(reply.HostConfig?.NetworkMode),
    addresses: toAddresses(reply.HostConfig?.NetworkMode, reply.NetworkSettings?.Networks),
    listedHealth: /\((?:health: )?(healthy|unhealthy|starting)\)/.exec(reply.Status ?? "")?.[1],
    listedExitCode: exitCode === undefined ? undefined : Number(exitCode),
    upForMinutes: reply.State === "running" && UP_FOR_MINUTES.test(reply.Status ?? ""),
  };
}

export function toContainer(
  reply: InspectReply,
  skewMs: number,
  scrubPolicy: Scrub,
  secretFiles: string[] = [],
): Container {
  const { State, Config, HostConfig } = reply;
  const secrets = secretsOf(reply, secretFiles);
  scrubPolicy.learn?.(secrets);
  const clean = (text: string): string => text && oneLine(scrubberFor({ secrets }, scrubPolicy)(text), 300);
  const stopTimeoutS = Config.StopTimeout ?? DEFAULT_STOP_TIMEOUT_S;
  const labelled = /^\d{1,5}$/.exec(Config.Labels?.["autoheal.stop.timeout"] ?? "")?.[0];
  const restartTimeoutS = labelled === undefined ? undefined : Number(labelled);
  const startError = clean(State.Error ?? "");
  return {
    id: reply.Id,
    name: reply.Name.replace(/^\//, ""),
    labels: Config.Labels ?? {},
    status: statusOf(State.Status),
    createdAtMs: instantOf(reply.Created, skewMs) ?? 0,
    networkOwner: networkOwnerOf(HostConfig.NetworkMode),
    addresses: toAddresses(HostConfig.NetworkMode, reply.NetworkSettings?.Networks),
    imageId: reply.Image,
    imageName: Config.Image,
    run: `${reply.Id.slice(0, 12)} ${State.StartedAt}`,
    exit: `${State.FinishedAt} ${startError}`,
    startedAtMs: instantOf(State.StartedAt, skewMs),
    finishedAtMs: instantOf(State.FinishedAt, skewMs),
    exitCode: State.ExitCode,
    startError,
    oomKilled: State.OOMKilled,
    restartCount: reply.RestartCount ?? 0,
    restartPolicy: toRestartPolicy(reply),
    stopSignal: signalNumber(Config.StopSignal || "SIGTERM"),
    // A negative timeout means that Docker waits without end.
    stopTimeoutMs:
      stopTimeoutS < 0 ? Number.POSITIVE_INFINITY : Math.max(stopTimeoutS, restartTimeoutS ?? 0) * SECOND,
    ownStopTimeoutS: Config.StopTimeout ?? undefined,
    stopping: State.Status === "stopping" || undefined,
    restartTimeoutS,
    health: toHealth(reply, skewMs, clean),
    ports: toPorts(reply),
    exposedPorts: toExposedPorts(Config.ExposedPorts),
    lostNetwork:
      State.Status === "running"
        ? toLostNetwork(HostConfig.NetworkMode, reply.NetworkSettings?.Networks)
        : undefined,
    pid: State.Pid || undefined,
    mounts: toMounts(reply),
    tty: Config.Tty,
    cpuLimit: cpuLimitOf(reply),
    logPath: reply.LogPath || undefined,
    secrets,
  };
}

function statusOf(state: string): ContainerStatus {
  return PODMAN_STATES[state] ?? (state as ContainerStatus);
}

export function toRestartPolicy({ HostConfig: { RestartPolicy: policy } }: InspectReply): RestartPolicy {
  return { name: policy?.Name || "no", maxRetries: policy?.MaximumRetryCount ?? 0 };
}

export function signalNumber(signal: string): number {
  if (/^\d+$/.test(signal)) return Number(signal);
  const name = signal.toUpperCase().replace(/^(SIG)?/, "SIG");
  if (name.startsWith("SIGRTMIN")) return SIGRTMIN + Number(name.slice("SIGRTMIN".length));
  return constants.signals[name as NodeJS.Signals] ?? constants.signals.SIGTERM;
}

function toHealth({ State, Config }: InspectReply, skewMs: number, clean: Scrub): Health | undefined {
  const status = State.Health?.Status;
  if (status !== "starting" && status !== "healthy" && status !== "unhealthy") return undefined;
  const { Interval, Timeout, StartPeriod = 0, Retries, Test = [] } = Config.Healthcheck ?? {};
  const [form, ...words] = Test;
  const command = form === "CMD-SHELL" ? ["/bin/sh", "-c", ...words] : words;
  const periodMs = (nanos: number | undefined): number =>
    nanos ? nanos / NANOS_PER_MS : DEFAULT_HEALTH_PERIOD_MS;
  const retries = Retries || DEFAULT_HEALTH_RETRIES;
  const { FailingStreak: streak = 0, Log } = State.Health ?? {};
  const lastMs = instantOf(Log?.at(-1)?.Start ?? "", skewMs);
  return {
    failingSinceMs: streak > 0 && lastMs ? lastMs - (streak - 1) * periodMs(Interval) : undefined,
    status,
    retries,
    needsMs: StartPeriod / NANOS_PER_MS + retries * (periodMs(Interval) + periodMs(Timeout)),
    startPeriodMs: StartPeriod / NANOS_PER_MS,
    check: words.length > 0 ? { command, timeoutMs: periodMs(Timeout) } : undefined,
    probes: (State.Health?.Log ?? []).map((probe) => ({
      startedAtMs: instantOf(probe.Start, skewMs) ?? 0,
      passed: probe.ExitCode === 0,
      couldNotRun: couldNotRun(probe.ExitCode, probe.Output ?? ""),
      output: probe.ExitCode === 0 ? "" : clean(probe.Output ?? ""),
    })),
  };
}

function toPorts({ NetworkSettings, HostConfig }: InspectReply): PublishedPort[] {
  return Object.entries(NetworkSettings?.Ports ?? {}).flatMap(([inside, bindings]) => {
    const [port, protocol = "tcp"] = inside.split("/");
    const asked: { HostPort?: string }[] = HostConfig.PortBindings?.[inside] ?? [];
    return (bindings ?? []).map(({ HostIp, HostPort }) => ({
      hostIp: HostIp,
      hostPort: Number(HostPort),
      containerPort: Number(port),
      protocol,
      fixed: asked.some((binding) => binding.HostPort === HostPort),
    }));
  });
}

function cpuLimitOf({ HostConfig: { NanoCpus, CpuQuota = 0, CpuPeriod } }: InspectReply): number | undefined {
  if (NanoCpus) return NanoCpus / 1e9;
  return CpuQuota > 0 ? CpuQuota / (CpuPeriod || 100_000) : undefined;
}

function networkOwnerOf(mode: string | undefined): string | undefined {
  return mode?.startsWith("container:") ? mode.slice("container:".length) : undefined;
}

/** The engine writes "never" as the year 1. */
export function instantOf(text: string, skewMs: number): number | undefined {
  const ms = Date.parse(text);
  return ms > 0 ? ms - skewMs : undefined;
}
