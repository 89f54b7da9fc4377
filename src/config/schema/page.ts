import * as z from "zod/mini";
import { duration, optional, parsed, percentage, required, text } from "./fields.ts";
import { address, headers, url } from "./http.ts";

const viewport = parsed(
  (typed) => {
    const [width = 0, height = 0] = /^(\d{3,4}) ?[x×] ?(\d{3,4})$/i.exec(typed)?.slice(1).map(Number) ?? [];
    return Math.min(width, height) >= 100 && Math.max(width, height) <= 4096 ? { width, height } : undefined;
  },
  "WIDTHxHEIGHT, each from 100 to 4096",
  "Write it like `1280x720`.",
);

export const pageCheck = z.strictObject({
  url: required(url, "The page to open."),
  require: optional(z.array(text), "CSS selectors of elements that must be visible."),
  forbid: optional(z.array(text), "Text that must not show."),
  mask: optional(z.array(text), "CSS selectors of elements to cover in screenshots."),
  ignore: optional(
    z.array(text),
    "Parts of URLs, errors or error screens that never fail the page. `*` stands for any text.",
  ),
  viewport: optional(viewport, "The size of the window. Default: 1280x720."),
  max_drift: optional(percentage, "Fail when more pixels than this differ from the known-good release."),
  timeout: optional(duration(1), "How long one take may wait for the page to pass. Default: 15s."),
  headers: optional(headers, "Request headers for the page's own origin."),
  address: optional(address, "Connect here in place of a name lookup: IP, IP:port or [v6]:port."),
});
