import { isDeepStrictEqual } from "node:util";
import type { ImageInspectInfo } from "dockerode";
import type { Recipe } from "../model/release.ts";

const INHERITED = ["Cmd", "Entrypoint", "User", "WorkingDir", "Healthcheck", "StopSignal", "ExposedPorts"];

/** An inspection mixes in the image's values. Without them, another image's take their place. */
export function withoutImageDefaults(recipe: Recipe, { Config }: ImageInspectInfo): Recipe {
  const defaults: Record<string, unknown> = {
    ...Config,
    // This is how a recipe says that there is no entrypoint.
    Entrypoint: Config?.Entrypoint?.length ? Config.Entrypoint : [""],
  };
  const isInherited = (key: string): boolean => isDeepStrictEqual(recipe.config[key], defaults[key]);
  // An entrypoint of its own inherits no command.
  const inherited = INHERITED.filter(
    (key) => isInherited(key) && (key !== "Cmd" || isInherited("Entrypoint")),
  );
  return {
    ...recipe,
    labels: Object.fromEntries(
      Object.entries(recipe.labels).filter(([key, value]) => Config?.Labels?.[key] !== value),
    ),
    config: {
      ...Object.fromEntries(Object.entries(recipe.config).filter(([key]) => !inherited.includes(key))),
      Env: ((recipe.config.Env ?? []) as string[]).filter((variable) => !Config?.Env?.includes(variable)),
    },
  };
}
