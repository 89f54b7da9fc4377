import { readFileSync } from "node:fs";
import { createSecureContext, type SecureContext } from "node:tls";
import { HealError, messageOf, systemCode } from "../../model/error.ts";
import type { Trust } from "../../model/policy.ts";
import type { Finding } from "../check.ts";

/** heal does not trust the certificate. Visitors may: they can have other authorities, or use another name. */
const UNTRUSTED = /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY)|^CERT_UNTRUSTED|ALTNAME|INVALID_(CA|PURPOSE)/;
/** The server speaks plain HTTP, wants a client certificate, or has a TLS that is older than Node's. */
const UNSUPPORTED =
  /wrong version number|packet length too long|certificate required|unsupported protocol|protocol version|too (small|weak)|legacy renegotiation/i;

const contexts = new Map<string | undefined, { pem?: string; context: SecureContext }>();

/** Kept, since making one costs more than a handshake. The file is read each time, as it may be renewed. */
export function secureContextOf({ ca }: Trust): SecureContext {
  const pem = ca === undefined ? undefined : readAuthority(ca);
  const known = contexts.get(ca);
  if (known && known.pem === pem) return known.context;
  const context = createSecureContext({ ca: pem });
  contexts.set(ca, { pem, context });
  return context;
}

function readAuthority(file: string): string {
  const unusable = (why: string): HealError =>
    new HealError(
      "invalid-policy",
      `\`tls.ca\` names ${file}, which ${why}`,
      "Name a PEM file that heal can read.",
    );
  let pem: string;
  try {
    pem = readFileSync(file, "utf8");
  } catch (error) {
    throw unusable(`cannot be read (${systemCode(error)})`);
  }
  if (!pem.includes("CERTIFICATE-----")) throw unusable("holds no certificate in PEM form");
  return pem;
}

/** Unset where the error is no matter of TLS. An expired certificate fails, since it keeps visitors out too. */
export function judgeTlsError(error: unknown): Finding | undefined {
  const code = systemCode(error) ?? "";
  // A published port whose container is dead accepts, then resets.
  if (code === "ECONNRESET" || code === "EPIPE") return undefined;
  const cause = `${/SSL routines:[^:]*:([^:]+)/.exec(messageOf(error))?.[1] ?? messageOf(error)} (${code})`;
  if (UNTRUSTED.test(code)) {
    const detail = `shows a certificate that heal does not trust: ${cause}. Set \`tls: { ca: FILE }\` or \`tls: { verify: false }\``;
    return { verdict: "unknown", stage: "tls", detail };
  }
  return {
    verdict: UNSUPPORTED.test(cause) ? "unknown" : "fail",
    stage: "tls",
    detail: `failed at TLS: ${cause}`,
  };
}
