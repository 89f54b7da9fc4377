import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/model/time.ts";
import { certificateExpiry } from "../../../src/trends/detectors/certificate.ts";
import { outcome } from "./sampled.ts";

test.each([
  ["90 days: quiet until 14 are left", 90 * DAY, 14 * DAY + 1, "quiet"],
  ["90 days: reported from then", 90 * DAY, 14 * DAY, "reported"],
  ["90 days: not urgent until 3 are left", 90 * DAY, 3 * DAY + 1, "reported"],
  ["90 days: urgent from then", 90 * DAY, 3 * DAY, "urgent"],
  ["12 hours: quiet while renewal is merely due", 12 * HOUR, 121 * MINUTE, "quiet"],
  ["12 hours: reported once it is overdue", 12 * HOUR, 119 * MINUTE, "reported"],
  ["12 hours: urgent near the end", 12 * HOUR, 25 * MINUTE, "urgent"],
  ["expired is urgent", 90 * DAY, -DAY, "urgent"],
])("%s", (_, lifetimeMs, leftMs, expected) => {
  expect(outcome(certificateExpiry({ fromMs: 0, untilMs: lifetimeMs }, lifetimeMs - leftMs))).toBe(expected);
});
