import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = resolve(process.argv[2] ?? `${root}dist`);

// Libraries load these at every start, and heal never uses them: [importer, import, what stands in].
const NEVER_USED = [
  // Image builds, ssh:// and interactive streams.
  [
    /docker(ode|-modem)\/lib\//,
    /^(ssh2|tar-fs|protobufjs|@grpc\/.*|@balena\/dockerignore|\.\/http_duplex)$/,
    "{}",
  ],
  // It formats each request for a debug log, even when that is off, and DEBUG=* would print secrets.
  [/docker-modem\/lib\/modem\.js$/, /^util$/, "{ inspect() {} }"],
  [/docker-modem\/lib\/modem\.js$/, /^debug$/, "() => () => {}"],
];

const neverUsed = {
  name: "never-used",
  setup(bundler) {
    for (const [from, filter, standIn] of NEVER_USED) {
      bundler.onResolve({ filter }, ({ importer }) =>
        from.test(importer) ? { path: standIn, namespace: "never-used" } : undefined,
      );
    }
    bundler.onLoad({ filter: /./, namespace: "never-used" }, ({ path }) => ({
      contents: `module.exports = ${path};`,
    }));
  },
};

const forNode = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
};

rmSync(outdir, { recursive: true, force: true });
await build({ ...forNode, entryPoints: { heal: "src/launcher.ts" }, format: "esm" });
// One function, which the launcher calls. The modules in it still start only on first use.
await build({
  ...forNode,
  entryPoints: ["src/main.ts"],
  format: "cjs",
  banner: { js: '(function (require, bundleUrl) { "use strict";' },
  footer: { js: "})" },
  supported: { "dynamic-import": false },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: "linked",
  // It finds its own files at run time.
  external: ["playwright-core"],
  define: {
    "import.meta.url": "bundleUrl",
    // undici would load Node's own copy of itself, for 30 ms, just to learn what this global is.
    "globalThis.Headers": "undefined",
  },
  plugins: [neverUsed],
});
// esbuild leaves regular expressions unescaped, and one wide character doubles the memory that the source takes.
const main = `${outdir}/main.js`;
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
writeFileSync(main, readFileSync(main, "utf8").replace(/[\u0080-\uffff]/g, escaped));
await build({
  absWorkingDir: root,
  entryPoints: ["board.ts", "board.css", "index.html", "icon.svg"].map((file) => `src/board/browser/${file}`),
  outdir: `${outdir}/board`,
  bundle: true,
  format: "esm",
  target: "es2023",
  minify: true,
  loader: { ".html": "copy", ".svg": "copy" },
  logLevel: "warning",
});
chmodSync(`${outdir}/heal.js`, 0o755);

// A dry run that finds no engine and no state changes nothing, and has compiled most of what a pass needs.
const nowhere = `${outdir}/nowhere`;
spawnSync(
  process.execPath,
  ["scripts/code-cache.mjs", outdir, "--dry-run", "--policy", "policies/minimal.yml"],
  {
    cwd: root,
    env: { DOCKER_HOST: `unix://${nowhere}`, HEAL_STATE_DIR: nowhere },
  },
);
