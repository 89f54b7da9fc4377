import fc from "fast-check";
import { expect, test } from "vitest";
import { bed, hook } from "./bed.ts";

const discord = { type: "discord", url: "chat" };
const lost = (service: string, cause = "no container matches it") => ({
  service,
  incident: `${service}-1`,
  text: `${service} needs a person: ${cause}\nTried: nothing.\nNext: heal reset ${service}`,
});
const names = (count: number) => Array.from({ length: count }, (_, n) => `shop-${n}`);

test.each([
  [discord, "escalated", 1],
  [{ type: "email", url: "mail" }, "resolved", 1],
  [hook("chat", { textKey: "text" }), "escalated", 1],
  [hook("program"), "notice", 1],
  [hook("program"), "escalated", 3],
  [hook("program"), "resolved", 3],
  [{ type: "pagerduty" }, "resolved", 3],
  [{ type: "alertmanager" }, "escalated", 3],
])("%j gets three times %s in %d", async (channel, event, count) => {
  const { tell, deliver, taken, state } = bed([channel]);
  for (const name of names(3)) tell(event, lost(name));
  await deliver();
  expect(taken).toHaveLength(count);
  const incidents = taken.flatMap((message) => message.grouped ?? message).map(({ incident }) => incident);
  expect(incidents).toEqual(["shop-0-1", "shop-1-1", "shop-2-1"]);
  expect(state.outbox).toEqual([]);
});

test.each([
  [hook("program"), 4, 4],
  [hook("program"), 5, 1],
  [hook("program"), 200, 1],
  [{ type: "pagerduty" }, 5, 5],
])("%j hears of %d lost services in %d, with each incident", async (channel, services, count) => {
  const { tell, deliver, taken } = bed([channel]);
  for (const name of names(services)) tell("escalated", lost(name));
  await deliver();
  expect([taken.length, taken.flatMap((message) => message.grouped ?? message).length]).toEqual([
    count,
    services,
  ]);
});

test("a small group has every message in full", async () => {
  const { tell, deliver, taken } = bed([discord]);
  tell("escalated", lost("web"));
  tell("escalated", lost("db", "it exited with 1"));
  await deliver();
  expect(taken[0].text).toBe(
    `[box] 2 services need a person: web and db\n\n${lost("web").text}\n\n${lost("db", "it exited with 1").text}\naudit 7:abc`,
  );
});

test("200 alike do not hide the one that differs", async () => {
  const { tell, deliver, taken } = bed([discord]);
  for (const name of names(200)) tell("escalated", lost(name));
  tell("escalated", lost("db", "its disk is full"));
  await deliver();
  const [{ text }] = taken;
  expect(text).toMatch(/^\[box\] 201 services need a person: shop-0, .* and \d+ more\n/);
  expect(text).toContain(`${lost("shop-0").text}\nLikewise: shop-1, `);
  expect(text).toContain(lost("db", "its disk is full").text);
  expect(text.length).toBeLessThan(2000);
});

test("causes that do not fit are counted, and mail has them all", async () => {
  const { tell, deliver, taken } = bed([discord, { type: "email", url: "mail" }]);
  for (const [code, name] of names(200).entries()) tell("escalated", lost(name, `it exited with ${code}`));
  await deliver();
  const [chat, mail] = taken.map(({ text }) => text);
  expect(chat.match(/Next: /g).length + Number(/And (\d+) more with/.exec(chat)[1])).toBe(200);
  expect(chat.length).toBeLessThan(2000);
  expect(mail.match(/Next: /g)).toHaveLength(200);
});

test("what heal says of itself stands alone, and does not wait", async () => {
  const { tell, msPass, taken } = bed([discord]);
  for (const text of ["digest", "corrupt state"]) tell("notice", { service: null, text });
  await msPass(0);
  expect(taken).toHaveLength(2);
});

test("a lone escalation leaves after half a second, and takes a waiting notice along", async () => {
  const { tell, msPass, sent } = bed([discord]);
  tell("notice", lost("db"));
  tell("escalated");
  await msPass(499);
  expect(sent).toEqual([]);
  await msPass(1);
  expect(sent).toEqual(["chat notice", "chat escalated"]);
});

test("a steady stream of escalations waits five seconds at most", async () => {
  const { tell, msPass, taken } = bed([discord]);
  for (const name of names(20)) {
    expect(taken).toEqual([]);
    tell("escalated", lost(name));
    await msPass(250);
  }
  expect(taken).toMatchObject([{ grouped: { length: 20 } }]);
});

test("services that `compose down` stops ten seconds apart are one notice", async () => {
  const { tell, msPass, taken } = bed([discord]);
  for (const name of names(4)) {
    tell("notice", lost(name));
    await msPass(10_500);
  }
  await msPass(1500);
  expect(taken).toMatchObject([{ grouped: { length: 4 } }]);
});

test("each service's messages arrive once and in order, however they are mixed", async () => {
  const drafts = fc.array(
    fc.tuple(fc.constantFrom("escalated", "resolved", "notice"), fc.constantFrom(...names(4))),
  );
  const property = fc.asyncProperty(drafts, async (all) => {
    const { tell, deliver, taken } = bed([discord]);
    const told = all.map(([event, service], n) => ({ event, service, incident: `${n}` }));
    for (const { event, ...rest } of told) tell(event, rest);
    await deliver();
    const got = taken.flatMap((message) =>
      (message.grouped ?? [message]).map(({ service, incident }) => ({
        event: message.event,
        service,
        incident,
      })),
    );
    const byService = (a, b) => a.service.localeCompare(b.service);
    expect(got.sort(byService)).toEqual(told.sort(byService));
  });
  await fc.assert(property, { seed: 1 });
});
