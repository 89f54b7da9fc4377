import { expect, test } from "vitest";
import { DAY } from "../../../../src/model/time.ts";
import { sendThrough } from "../../../../src/notify/channels/index.ts";
import { message } from "./message.ts";
import { type Request, type Service, standIn } from "./stand-ins.ts";

/** One incident, long delayed in the outbox, from a host whose name changes on the way. */
async function story(service: Service, path = ""): Promise<Request[]> {
  const { channel, taken } = await standIn(service);
  for (const event of ["escalated", "notice", "healed", "reminder", "resolved"] as const) {
    const sending = message({ event, host: `host-${event}`, atMs: Date.now() - 5 * DAY });
    expect(await sendThrough({ ...channel, url: channel.url + path }, sending)).toEqual({
      kind: "delivered",
    });
  }
  return taken;
}

test.each(["", "/v2/enqueue"])("PagerDuty at %j has one alert, which news leaves alone", async (path) => {
  const { incident } = message();
  const events = (await story("pagerduty", path)).map(({ path, json }) => [
    path,
    json.event_action,
    json.dedup_key,
  ]);
  expect(events).toEqual([
    ["/v2/enqueue", "trigger", incident],
    ["/v2/change/enqueue", undefined, undefined],
    ["/v2/change/enqueue", undefined, undefined],
    ["/v2/enqueue", "trigger", incident],
    ["/v2/enqueue", "resolve", incident],
  ]);
});

test.each(["/", "/api/v2/alerts"])("Alertmanager at %j has one alert, which outlives a day", async (path) => {
  const posts = (await story("alertmanager", path)).map(({ json }) => json);
  expect(posts.map(({ length }) => length)).toEqual([1, 0, 0, 1, 1]);
  const [fired, renewed, resolved] = posts.flat();
  expect([renewed.labels, resolved.labels]).toEqual([fired.labels, fired.labels]);
  expect(Date.parse(fired.endsAt)).toBeGreaterThan(Date.now() + 2 * DAY);
  expect(Date.parse(resolved.endsAt)).toBeLessThan(Date.now());
});
