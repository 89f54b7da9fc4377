import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { servicesOf } from "../../support/app.ts";
import { test } from "../../support/bed.ts";
import { waitFor } from "../../support/wait.ts";

test("the report shows a failed command's output, and no older verdict outlasts a later deploy", async ({
  app,
  heal,
  expect,
}) => {
  await heal.adopt({ services: servicesOf(await app("web")) });
  const report = () => readFileSync(join(heal.dir, "report", "index.html"), "utf8");
  const deploy = (script: string) => heal.start("deploy", "--report", "report", "--", "sh", "-c", script);
  await deploy("true").finished;
  expect(report()).toMatch(/<h1>Passed.*Deployed<\/b><span>[^<]+ \(image \w{12}\)/s);

  const [{ planned }] = JSON.parse((await heal.run("uptime", "--json")).stdout).services;
  expect(planned).toMatchObject([{ reason: "the deploy command runs" }]);

  expect((await heal.run("deploy", "wbe", "--report", "report", "--", "true")).code).toBe(2);
  expect(report()).toMatch(/<h1>No verdict.*Did you mean web/s);

  heal.env.REGISTRY_TOKEN = "correct-horse-battery";
  const failed = await deploy('echo pulling; echo "<b>denied</b> for $REGISTRY_TOKEN" >/dev/stderr; exit 7')
    .finished;
  expect(failed).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("pulling"),
    stderr: expect.stringContaining("denied"),
  });
  expect(report()).toMatch(
    /<h1>The deploy command failed.*exited with 7.*&#60;b&#62;denied&#60;\/b&#62; for \[secret\]/s,
  );
  expect(report()).toContain("pulling");

  // The command may be migrating data, so it has to outlive heal and still be able to write.
  const file = (name: string) => join(heal.dir, name);
  const cut = deploy(
    "touch begun; until [ -e go ]; do sleep 0.1; done; echo one && sleep 0.2 && echo two && touch ended",
  );
  await waitFor("the command", () => existsSync(file("begun")));
  cut.child.kill("SIGKILL");
  writeFileSync(file("go"), "");
  await waitFor("its end", () => existsSync(file("ended")));
  expect(report()).toContain("<h1>No verdict");
});
