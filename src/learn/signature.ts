import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { HealError, systemCode } from "../model/error.ts";
import { SECOND } from "../model/time.ts";

/** A signature made for anything else, such as a git commit, is no signature on a rule. */
const NAMESPACE = "heal-rule";
const MISSING = "ssh-keygen is not installed (it comes with openssh-client)";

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
  const cause = systemCode(error) === "ENOENT" ? MISSING : stderr.trim().split("\n").at(-1);
  throw new HealError(
    "usage",
    `The rule could not be signed: ${cause}`,
    "Give --key a private SSH key, or a public one whose private half is in your agent.",
  );
}

/** The fingerprint of the key that signed exactly this text. */
export function signerOf(text: string, signatureFile: string): { signer: string } | { problem: string } {
  const args = ["-Y", "check-novalidate", "-n", NAMESPACE, "-s", signatureFile];
  const { status, stdout, error } = spawnSync("ssh-keygen", args, {
    input: text,
    encoding: "utf8",
    timeout: 10 * SECOND,
  });
  if (error)
    return {
      problem: `its signature cannot be checked: ${systemCode(error) === "ENOENT" ? MISSING : error.message}`,
    };
  const signer = status === 0 ? / key (SHA256:\S+)\s*$/.exec(stdout)?.[1] : undefined;
  return signer ? { signer } : { problem: "it has been edited since it was signed" };
}
