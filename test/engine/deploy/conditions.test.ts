import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { APP_IMAGE } from "../../support/image.ts";
import { BAD, NAME, Site, TOOLS } from "../../support/release-site.ts";

test.for(TOOLS)("a removed container gets a stand-in on its data (%s)", async (tool, { engine, heal }) => {
  const site = await new Site(engine, heal, tool).establish({ deploy_grace: "0s" });
  await engine.docker("exec", NAME, "touch", "/data/marker");
  await engine.docker("rm", "--force", NAME);

  expect(await heal.pass()).toMatchObject({ code: 4, actions: ["web emergency done"] });
  expect(await engine.docker("exec", NAME, "ls", "/data")).toBe("marker");
  expect(await site.serves()).toBe(true);
});

test.for(TOOLS)(
  "it refuses, and names them, where others share the network (%s)",
  async (tool, { engine, heal, receiver }) => {
    const site = await new Site(engine, heal, tool).establish();
    await site.deploy(BAD);
    await engine.docker(
      "run",
      "--detach",
      "--name=tunnel",
      `--network=container:${NAME}`,
      APP_IMAGE,
      "sleep",
      "1000",
    );

    expect(await heal.pass("post-deploy")).toMatchObject({ code: 1, actions: [] });

    expect(receiver.messages[0]?.text).toContain("tunnel would lose the network");
  },
);
