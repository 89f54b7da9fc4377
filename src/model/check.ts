import type { HttpCheck } from "./policy.ts";
import { SECOND } from "./time.ts";

export const CHECK_TIMEOUT_MS = 5 * SECOND;
export const PROTOCOLS = ["postgres", "mysql", "redis"] as const;
export type ProtocolName = (typeof PROTOCOLS)[number];

/** An HTTP request at a container's own address. */
export interface PortCheck extends Omit<HttpCheck, "url" | "address" | "redirects"> {
  kind: "http";
  port: number;
  path: string;
}

/** With neither `speaks` nor `expect`, a connection is enough. */
export interface TcpCheck {
  kind: "tcp";
  port: number;
  speaks?: ProtocolName;
  send?: string;
  expect?: string;
  timeoutMs: number;
}

export interface ExecCheck {
  kind: "exec";
  command: string[];
  timeoutMs: number;
}

export interface LogsCheck {
  kind: "logs";
  matches: { source: string; flags: string };
  times: number;
  withinMs: number;
}

/** A check that is made for each container of a service. */
export type DirectCheck = (PortCheck | TcpCheck | ExecCheck | LogsCheck) & {
  /** A label names it, so it is made only for the containers that carry that label. */
  labelled?: boolean;
};
