import { fingerprint } from "../model/fingerprint.ts";

/** The tag and the placeholder container that keep a service's known-good image on the host. */
export function guardNames(service: string, imageId: string): { tag: string; placeholder: string } {
  const plain =
    service
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-")
      .slice(0, 40)
      .replace(/-$/, "") ?? "service";
  const name = plain === service ? plain : `${plain}-${fingerprint(service, 6)}`;
  const image = imageId.replace("sha256:", "").slice(0, 12);
  return { tag: `heal-known-good/${name}:${image}`, placeholder: `heal-keep-${name}-${image}` };
}
