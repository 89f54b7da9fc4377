import { X509Certificate } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { succeed } from "./process.ts";
import { waitFor } from "./wait.ts";

/** Writes ca.pem, cert.pem and key.pem: one self-signed certificate for 127.0.0.1, fit for either end. */
export async function writeCertificates(dir: string): Promise<void> {
  mkdirSync(dir, { recursive: true });
  const request =
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=heal-test" +
    " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem";
  await succeed(request.split(" "), { cwd: dir });
  await succeed(["cp", "cert.pem", "ca.pem"], { cwd: dir });
}

/** Signs those anew with no days to live, and waits until that has come to pass. */
export async function expireCertificate(dir: string): Promise<void> {
  await succeed("openssl x509 -in ca.pem -signkey key.pem -days 0 -out cert.pem".split(" "), { cwd: dir });
  await succeed(["cp", "cert.pem", "ca.pem"], { cwd: dir });
  const { validTo } = new X509Certificate(readFileSync(`${dir}/cert.pem`));
  await waitFor("the certificate to expire", () => Date.now() > Date.parse(validTo) + 1000);
}
