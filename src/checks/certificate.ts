import { isIP } from "node:net";
import { connect } from "node:tls";
import type { HttpCheck } from "../model/policy.ts";

interface Validity {
  fromMs: number;
  untilMs: number;
}

/** Unset where no certificate is shown: whether the URL answers is the watchdog's question. */
export function readCertificate({
  url,
  address,
  timeoutMs,
}: Pick<HttpCheck, "url" | "address" | "timeoutMs">): Promise<Validity | undefined> {
  const { hostname, port } = new URL(url);
  const name = hostname.replace(/^\[|\]$/g, "");
  return new Promise((resolve) => {
    // Nothing is sent, and an expired certificate must be readable too.
    const socket = connect({
      host: address?.ip ?? name,
      port: address?.port ?? (Number(port) || 443),
      servername: isIP(name) ? undefined : name,
      rejectUnauthorized: false,
    });
    const timer = setTimeout(() => finish(undefined), timeoutMs);
    const finish = (validity: Validity | undefined): void => {
      clearTimeout(timer);
      socket.destroy();
      resolve(validity);
    };
    socket.on("error", () => finish(undefined));
    socket.on("secureConnect", () => {
      const { valid_from: from, valid_to: until } = socket.getPeerCertificate();
      finish(until ? { fromMs: Date.parse(from), untilMs: Date.parse(until) } : undefined);
    });
  });
}
