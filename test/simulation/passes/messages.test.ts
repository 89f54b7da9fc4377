import { expect, test } from "vitest";
import { servicesOf } from "../../support/app.ts";
import { Host } from "./host.ts";

test("an alert that could not be delivered arrives later, before its all-clear", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ defaults: { attempts: 1 }, services: servicesOf(web) });
  host.world.out.receiver = 1;
  web.break();
  await host.pass();
  web.mend();
  await host.pass();

  host.world.out.receiver = 0;
  expect(host.events()).toEqual([]);
  await host.wait(90_000);
  await host.pass();

  expect(host.events()).toEqual(["escalated web", "resolved web"]);
  const about = { host: "model", incident: host.messages[0]?.incident ?? "" };
  expect(host.messages).toMatchObject([about, about]);
});
