import { readFileSync } from "node:fs";
import type { InspectReply } from "../../../src/docker/container.ts";
import { toImage, toRecipe } from "../../../src/docker/recipe.ts";
import type { Recipe, Release } from "../../../src/model/release.ts";
import { checkoutPath } from "../../support/sandbox.ts";

const read = (name: string) =>
  JSON.parse(readFileSync(checkoutPath(`test/fixtures/api-1.56/${name}.json`), "utf8"));

export const IMAGE = toImage(read("image"));

/** `web` has two networks and a port, and `db` an anonymous volume. */
export function recipeOf(name: "web" | "db", edit: (reply: InspectReply) => unknown = () => {}): Recipe {
  const reply = read(name);
  edit(reply);
  return toRecipe(reply, (id) => `name-of-${id}`);
}

export function releaseOf(recipe: Recipe, overrides: Partial<Release> = {}): Release {
  return {
    id: "release",
    service: "web",
    recordedAtMs: 0,
    imageId: IMAGE.id,
    origin: { name: "bb", digests: IMAGE.digests },
    platform: { image: "linux/amd64", engine: "linux/amd64" },
    // As it comes back from its file.
    recipes: [JSON.parse(JSON.stringify(recipe))],
    pageErrors: {},
    ...overrides,
  };
}
