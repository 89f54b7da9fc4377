import type { Finding } from "./consistency.ts";
import type { Path } from "./reading.ts";
import type { ServiceInput } from "./schema/service.ts";

/** Keys of a check that do not go together. */
export function* checkChecks(parent: Path, { http = [], tcp = [] }: ServiceInput): Generator<Finding> {
  for (const [index, check] of http.entries()) {
    const path = [...parent, "http", index];
    if ((check.url === undefined) === (check.port === undefined)) {
      yield {
        path,
        cause: `an HTTP check has ${check.url ? "both `url` and `port`" : "neither `url` nor `port`"}.`,
        cure: "Give it `url` to ask as a visitor would, or `port` to ask each container at its own address.",
      };
      continue;
    }
    const [own, other] = check.url ? ["url", "port"] : ["port", "url"];
    for (const key of check.url ? (["path"] as const) : (["address", "redirects"] as const)) {
      if (check[key] === undefined) continue;
      yield {
        path: [...path, key],
        cause: `\`${key}\` goes with \`${other}\`, and this check has \`${own}\`.`,
        cure: key === "path" ? "Write the path into the URL." : `Remove \`${key}\`, or check a \`url\`.`,
      };
    }
    if (check.tls?.ca && check.tls.verify === false) {
      yield {
        path: [...path, "tls"],
        cause: "`verify: false` leaves `ca` unused.",
        cure: "Keep `ca` to check the certificate against it, or `verify: false` to take any.",
      };
    }
  }
  for (const [index, { speaks, send, expect }] of tcp.entries()) {
    if (!speaks || (send ?? expect) === undefined) continue;
    yield {
      path: [...parent, "tcp", index, "speaks"],
      cause: "a TCP check has `speaks` together with `send` or `expect`.",
      cure: "Keep `speaks`, which knows what to send and to expect, or remove it.",
    };
  }
}
