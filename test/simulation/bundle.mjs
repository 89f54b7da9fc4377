import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { REPLACED } from "./model/replaced.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));

const simulatedMachine = {
  name: "simulated-machine",
  setup(bundler) {
    bundler.onResolve({ filter: REPLACED.find }, () => ({ path: REPLACED.replacement }));
  },
};

/** One bundle holds every mutant, and a history names those that are switched on. */
const switchable = ({ name, from, to }) =>
  `(globalThis.mutants?.includes(${JSON.stringify(name)}) ? ${to} : ${from})`;

/** A patch that no longer applies is an error, or the test would pass on source that it has not changed. */
const patching = (patches) => ({
  name: "patches",
  setup(bundler) {
    const unused = new Set(patches);
    bundler.onLoad({ filter: /\/src\/.*\.ts$/ }, ({ path }) => {
      let contents = readFileSync(path, "utf8");
      for (const patch of patches.filter(({ file }) => path === root + file)) {
        if (contents.includes(patch.from)) unused.delete(patch);
        contents = contents.replaceAll(patch.from, () => switchable(patch));
      }
      return { contents, loader: "ts" };
    });
    bundler.onEnd(() => ({
      errors: [...unused].map(({ file, from }) => ({ text: `${file} no longer has: ${from}` })),
    }));
  },
});

/** Bundles the simulation with heal's source, after `patches` ({ name, file, from, to }) to expressions of that source. */
export async function bundle(outfile, patches = [], entry = "test/simulation/worker.ts") {
  await build({
    absWorkingDir: root,
    entryPoints: [entry],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    external: ["playwright-core"],
    plugins: [simulatedMachine, ...(patches.length > 0 ? [patching(patches)] : [])],
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
    logLevel: "silent",
  });
}
