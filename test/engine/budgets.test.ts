import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";

test("`heal reset` clears the budgets and lets repairs start again", async ({ app, heal }) => {
  const web = await app("web");
  await heal.adopt({ defaults: { per_hour: 1 }, services: servicesOf(web) });
  await web.sicken();
  await heal.pass();
  await web.sicken();
  expect((await heal.pass()).stop).toBe("budget-spent");

  expect((await heal.run("reset", "web")).code).toBe(0);

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healed" } });
  expect(await heal.audit()).toContainEqual(expect.objectContaining({ kind: "reset", service: "web" }));
});
