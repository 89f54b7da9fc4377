import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HealError, systemCode } from "../model/error.ts";
import { SECOND } from "../model/time.ts";

/** A signature made for anything else, such as a git commit, is no signature on a rule. */
const NAMESPACE = "heal-rule";

/** In the form that ssh-keygen prints. */
export function keyFingerprint(publicKey: string): string {
  const blob = Buffer.from(/AAAA[\w+/=]+/.exec(publicKey)?.[0] ?? "", "base64");
  return `SHA256:${createHash("sha256").update(blob).digest("base64").replace(/=+$/, "")}`;
}

/** ssh-keygen may ask for the key's passphrase at the terminal. */
export function sign(text: string, keyFile: string): string {
  const { status, stdout, stderr, error } = spawnSync(
    "ssh-keygen",
    ["-Y", "sign", "-n", NAMESPACE, "-f", keyFile],
    { input: text, encoding: "utf8" },
  );
  if (status === 0) return stdout;
  const cause = status === null ? whyNotRun(error) : stderr.trim().split("\n").at(-1);
  throw new HealError(
    "usage",
    `The rule could not be signed: ${cause}`,
    "Give --key a private SSH key, or a public one whose private half is in your agent.",
  );
}

/** `unchecked`: the check itself failed, so a later one may pass. */
export type Signed = { signer: string } | { problem: string; unchecked?: boolean };

/** The fingerprint of the key that signed this text. git may have changed the line ends of either file. */
export function signerOf(text: string, signatureFile: string): Signed {
  return withUnixLines(signatureFile, (file) => {
    const signed = check(text, file);
    return "problem" in signed && text.includes("\r\n") ? check(unixLines(text), file) : signed;
  });
}

function check(text: string, signatureFile: string): Signed {
  const args = ["-Y", "check-novalidate", "-n", NAMESPACE, "-s", signatureFile];
  const { status, stdout, error } = spawnSync("ssh-keygen", args, {
    input: text,
    encoding: "utf8",
    timeout: 10 * SECOND,
  });
  // Not by `error`: it refuses a damaged signature before it reads the text, which may show as EPIPE.
  if (status === null)
    return { problem: `its signature cannot be checked: ${whyNotRun(error)}`, unchecked: true };
  const signer = status === 0 ? / key (SHA256:\S+)\s*$/.exec(stdout)?.[1] : undefined;
  if (signer) return { signer };
  return { problem: `it has been edited since it was signed, or its signature is not one for ${NAMESPACE}` };
}

function whyNotRun(error: Error | undefined): string {
  if (systemCode(error) === "ENOENT") return "ssh-keygen is not installed (it comes with openssh-client)";
  return error?.message ?? "ssh-keygen was killed";
}

function withUnixLines<T>(file: string, use: (file: string) => T): T {
  const content = readFileSync(file, "utf8");
  if (!content.includes("\r\n")) return use(file);
  // ssh-keygen reads a signature only from a file.
  const folder = mkdtempSync(join(tmpdir(), "heal-"));
  try {
    writeFileSync(join(folder, "sig"), unixLines(content));
    return use(join(folder, "sig"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function unixLines(text: string): string {
  return text.replaceAll("\r\n", "\n");
}
