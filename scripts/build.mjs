import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = process.argv[2] ?? `${root}dist`;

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
  format: "esm",
  platform: "node",
  target: "node20.19",
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: "linked",
  // It finds its own files at run time.
  external: ["playwright-core"],
  // undici would load Node's own copy of itself, for 30 ms, just to learn what this global is.
  define: { "globalThis.Headers": "undefined" },
  plugins: [neverUsed],
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  logLevel: "warning",
};

rmSync(outdir, { recursive: true, force: true });
// Each command is a chunk of its own, so that it loads only what it needs.
await build({ ...forNode, entryPoints: { heal: "src/launcher.ts" }, splitting: true });
// The same program in one file, for commands that must outlive an upgrade. Its modules still start on first use.
await build({ ...forNode, entryPoints: { whole: "src/main.ts" } });
// esbuild leaves regular expressions unescaped, and one wide character doubles the memory that the source takes.
const whole = `${outdir}/whole.js`;
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
writeFileSync(whole, readFileSync(whole, "utf8").replace(/[\u0100-\uffff]/g, escaped));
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
