import * as z from "zod/mini";
import { folder, matching, optional } from "./fields.ts";

const publicKey = matching(
  /^(ssh-|ecdsa-|sk-)[\w@.-]+ AAAA[\w+/=]+( .*)?\s*$/,
  "an SSH public key",
  "Paste the one line of the `.pub` file, like `ssh-ed25519 AAAA... ops`.",
);

export const rules = z.strictObject({
  signers: optional(z.array(publicKey), "The public keys whose signature makes a rule count."),
  dir: optional(
    folder("rules"),
    "Where signed rules are kept, relative to this file. Default: `rules` in the state directory.",
  ),
});
