import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { guardNames } from "../../../src/incident/image-guard.ts";
import { leftBehind, withoutSchema } from "../../../src/setup/doctor/rollback-risks.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { FileReleaseStore } from "../../../src/store/release-store.ts";
import { containerOf, policyOf, serviceOf } from "../../support/facts.ts";
import { IMAGE, recipeOf, releaseOf } from "./replies.ts";

const allowing = (action: string) => policyOf({ services: [serviceOf({}, [action])] });

test("doctor names a service that may be rolled back and has no heal.schema label", () => {
  expect(withoutSchema(allowing("rollback"), [containerOf()])).toMatchObject([
    { text: expect.stringContaining("of web") },
  ]);
  expect(withoutSchema(allowing("rollback"), [containerOf({ labels: { "heal.schema": "1" } })])).toEqual([]);
  expect(withoutSchema(allowing("restart"), [containerOf()])).toEqual([]);
});

test("doctor says how to remove what is kept for a service that has left the policy", () => {
  const root = mkdtempSync(`${tmpdir()}/heal-left-`);
  onTestFinished(() => rmSync(root, { recursive: true }));
  const store = new FileReleaseStore(new StateDirectory(root));
  store.save(releaseOf(recipeOf("web")), new Map());
  const { tag, placeholder } = guardNames("web", IMAGE.id);
  const found = (policy) => leftBehind(policy, [containerOf({ name: placeholder })], store, undefined);

  expect(found(allowing("rollback"))).toEqual([]);
  expect(found(policyOf())).toMatchObject([
    { cure: `To remove them: docker rm ${placeholder}; docker rmi ${tag}; rm -r ${root}/releases/web` },
  ]);
});
