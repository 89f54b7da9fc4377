import { appendFileSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { inlineTest as test } from "../../support/bed.ts";
import { succeed } from "../../support/process.ts";

const remedies = {
  "clear-cache": { exec: ["rm", "/state/broken"] },
  wipe: { exec: ["touch", "/state/wiped"] },
};

async function keyPair(file: string): Promise<string> {
  await succeed(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file]);
  return readFileSync(`${file}.pub`, "utf8").trim();
}

test("three cures by the second remedy make a rule that, once signed, heals at the first action", {
  timeout: 240_000,
}, async ({ app, heal, receiver }) => {
  const web = await app("web");
  const [key, stranger] = [join(heal.dir, "key"), join(heal.dir, "stranger")];
  const [signer] = await Promise.all([keyPair(key), keyPair(stranger)]);
  const service = web.service({ allow: ["restart", "clear-cache"], remedies, attempts: 1, per_hour: 50 });
  await heal.adopt({ rules: { signers: [signer] }, services: { web: service } });
  const rules = async () => JSON.parse((await heal.run("rules", "list", "--json")).stdout).rules;
  const occurs = async () => web.break().then(() => heal.pass());

  for (const state of ["candidate", "candidate", "ready"]) {
    expect((await occurs()).actions).toEqual(["web restart done", "web clear-cache done"]);
    expect((await heal.run("learn")).code).toBe(0);
    const [{ id, ...rule }] = await rules();
    expect(rule.state).toBe(state);
    if (state !== "ready")
      expect((await heal.run("rules", "approve", id, "--key", key, "--yes")).code).toBe(1);
  }
  const [{ id, score, runs }] = await rules();
  expect([score, runs]).toEqual([4, 3]);
  expect((await heal.run("report")).stdout).toContain(`${id} (ready)`);
  expect((await heal.run("rules", "approve", id, "--key", key)).code).toBe(2);
  expect((await heal.run("rules", "approve", id, "--key", stranger, "--yes")).code).toBe(2);

  const approval = await heal.run("rules", "approve", id, "--key", key, "--yes");
  expect(approval.stdout).toMatch(
    /1\. provenance: passed.*2\. conflicts: passed.*3\. replay: passed.*6 actions.*3 actions.*4\. confirmation/s,
  );
  expect(await occurs()).toMatchObject({
    code: 0,
    states: { web: "healed" },
    actions: ["web clear-cache done"],
  });
  expect((await heal.audit()).findLast(({ kind }) => kind === "intent").text).toContain(`by rule ${id}`);

  // Now a fault that only a restart cures.
  for (const _ of [1, 2]) {
    await web.sicken();
    expect((await heal.pass()).actions).toEqual(["web clear-cache failed", "web restart done"]);
  }
  expect(await rules()).toMatchObject([{ id, state: "suspended" }]);
  expect(receiver.messages.filter(({ text }) => text.includes("is suspended"))).toHaveLength(1);

  const [segment] = (await succeed(["ls", join(heal.stateDir, "audit")])).split("\n");
  const log = join(heal.stateDir, "audit", segment);
  writeFileSync(log, readFileSync(log, "utf8").replace("restarted web", "restarted wab"));
  expect(await heal.run("rules", "approve", id, "--key", key, "--yes")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("provenance: failed"),
  });
});

test("a tampered, foreign, unsigned, conflicting, revoked or forbidden rule changes nothing", async ({
  app,
  heal,
  receiver,
}) => {
  const web = await app("web");
  const [key, stranger, folder] = ["key", "stranger", "rules"].map((name) => join(heal.dir, name));
  const [signer] = await Promise.all([keyPair(key), keyPair(stranger)]);
  const service = web.service({ allow: ["restart", "clear-cache"], remedies, tolerate: "0s" });
  await heal.adopt({ rules: { signers: [signer], dir: "rules" }, services: { web: service } });
  const write = async (id: string, effect: string, signingKey?: string) => {
    const file = join(folder, `${id}.yml`);
    await succeed(["mkdir", "-p", folder]);
    writeFileSync(
      file,
      `format: 1\nid: ${id}\nversion: 1\nwhen: { service: web, symptom: http }\ndo: { ${effect} }\n`,
    );
    if (signingKey) await succeed(["ssh-keygen", "-Y", "sign", "-n", "heal-rule", "-f", signingKey, file]);
    return file;
  };
  const cases = {
    sound: () => write("a", "first: clear-cache", key),
    tampered: async () => appendFileSync(await write("a", "first: clear-cache", key), "# edited\n"),
    foreign: () => write("a", "first: clear-cache", stranger),
    unsigned: () => write("a", "first: clear-cache"),
    conflicting: () =>
      Promise.all([write("a", "first: clear-cache", key), write("b", "skip: [restart]", key)]),
    forbidden: () => write("a", "first: wipe, skip: [restart]", key),
    revoked: async () => {
      await write("a", "first: clear-cache", key);
      cpSync(folder, `${folder}.git`, { recursive: true });
      await heal.run("rules", "revoke", "a");
      cpSync(`${folder}.git`, folder, { recursive: true });
    },
  };

  await web.break();
  const planned = {};
  for (const [name, arrange] of Object.entries(cases)) {
    rmSync(folder, { recursive: true, force: true });
    await arrange();
    const { actions, stderr } = await heal.pass("--dry-run");
    planned[name] = `${actions}${stderr.includes("is ignored") ? ", loudly" : ""}`;
  }

  const ignored = "web restart planned, loudly";
  expect(planned).toEqual({
    sound: "web clear-cache planned",
    tampered: ignored,
    foreign: ignored,
    unsigned: ignored,
    conflicting: ignored,
    forbidden: "web restart planned",
    revoked: ignored,
  });
  await web.mend();
  await heal.passes(2);
  expect(receiver.events()).toEqual(["notice"]);
});

test("an escalation quotes what a person did the last time", async ({ app, heal, receiver }) => {
  const web = await app("web");
  await heal.adopt({ services: { web: web.service({ allow: [] }) } });
  await web.break();
  await heal.pass();
  await web.mend();
  await heal.pass();
  await heal.run("reset", "web", "--note", "freed the upload folder");

  await web.break();
  await heal.pass();

  expect(receiver.messages.at(-1).text).toMatch(/Closest earlier incident: web, .*freed the upload folder/);
});
