import { Cron } from "croner";
import * as z from "zod/mini";
import { SECOND } from "../../model/time.ts";
import { duration, optional, parsed, required, serviceNames } from "./fields.ts";

function parseCron(typed: string): string | undefined {
  const pattern = typed.trim().split(/\s+/).join(" ");
  // croner would also take a date, or a leading field of seconds, which crontab has not.
  if (!/^(@[a-z]+|[^ :]+( [^ :]+){4})$/i.test(pattern)) return undefined;
  try {
    return new Cron(pattern).nextRun() ? pattern : undefined;
  } catch {
    return undefined;
  }
}

/** Node takes `BST` for Dhaka, and `EST` for a zone without summer time. Only these few have one meaning. */
const AMBIGUOUS_ZONE = /^(?!(?:GMT|UCT|CET|EET|WET|MET|JST|HST)$)[a-z]{2,3}T$/i;

function parseTimezone(typed: string): string | undefined {
  if (AMBIGUOUS_ZONE.test(typed)) return undefined;
  try {
    // Only later versions of Node take an offset, and a policy must mean the same on all.
    return /^[A-Za-z]/.test(typed) && new Intl.DateTimeFormat("en", { timeZone: typed }) ? typed : undefined;
  } catch {
    return undefined;
  }
}

const cron = parsed(
  parseCron,
  "a cron expression of five fields that names a time that comes",
  'Write minute, hour, day, month and weekday in quotes, like `"0 3 * * 0"`.',
);

const timezone = parsed(
  parseTimezone,
  "an IANA time zone",
  "Write it like `Europe/Berlin` or `UTC`. An abbreviation such as `BST` or `EST` is ambiguous.",
);

export const maintenanceWindow = z.strictObject({
  cron: required(cron, "When the window opens: five cron fields, or a name such as @daily."),
  for: required(duration(SECOND), "How long it stays open."),
  timezone: optional(timezone, "The IANA time zone of `cron`. Default: the host's."),
  services: optional(serviceNames, "The services that it holds. Default: all."),
});
