import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { Shop } from "../support/shop.ts";

test("Compose's labels say what depends on what", async ({ engine, heal }) => {
  const shop = await new Shop(engine).up("web");
  const allow = ["start", "restart"];
  await heal.adopt({
    defaults: { settle: "20s" },
    services: { web: { compose: "shop/web", allow }, db: { compose: "shop/db", allow } },
  });
  await shop.sicken("shop-db-1");
  await shop.becomes("shop-web-1", "unhealthy");

  expect(await heal.pass()).toMatchObject({ code: 0, actions: ["db restart done"] });
});

test("a sidecar is restarted after the container whose network it shares", async ({ app, engine, heal }) => {
  const web = await app("web");
  const sidecar = await app("sidecar", { networkOf: web });
  await heal.adopt({ services: servicesOf(web, sidecar) });
  await web.sicken();

  expect((await heal.pass()).code).toBe(0);
  expect([web.restarts(), sidecar.restarts()]).toEqual([1, 1]);
  expect(await engine.docker("exec", "sidecar", "wget", "-qO-", "127.0.0.1:8080/cgi-bin/health")).toBe("ok");
});
