import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Application, INSTALLED, MODULES, type Servers, type Start } from "./servers.ts";

const SPEC = {
  openapi: "3.0.0",
  info: { title: "Garden shop", version: "1", description: "Tools and seeds." },
  paths: Object.fromEntries(
    ["/tools", "/seeds", "/orders"].map((path) => [
      path,
      { get: { summary: `List ${path}`, responses: { 500: { description: "Internal Server Error" } } } },
    ]),
  ),
};
const ITEMS = ["Rake", "Spade", "Hoe", "Shears"].map((name) => ({ name, text: "forged steel, ash handle" }));
const TROUBLESHOOTING = `# Troubleshooting

## 502 Bad Gateway

Start the backend.

## A crash

\`\`\`
Traceback (most recent call last):
  File "/app/main.py", line 3, in <module>
KeyError: 'port'
\`\`\`

    Fatal error: Allowed memory size exhausted in /var/www/index.php on line 12
`;

const swagger =
  (name: string): Start =>
  (servers) => {
    const root = join(servers.dir, name);
    cpSync(join(MODULES, name), root, { recursive: true, filter: (path) => !path.endsWith(".map") });
    const initializer = readFileSync(join(root, "swagger-initializer.js"), "utf8");
    servers.write(
      `${name}/swagger-initializer.js`,
      initializer.replace(/url: ".*"/, `url: "/api.json", validatorUrl: null`),
    );
    servers.write(`${name}/api.json`, JSON.stringify(SPEC));
    return servers.files(root);
  };

const verdaccio =
  (name: string): Start =>
  (servers) => {
    const config = { storage: "./storage", uplinks: {}, packages: { "**": { access: "$all" } } };
    const file = servers.write(`${name}/config.yaml`, JSON.stringify(config));
    return servers.start((port) => [
      "node",
      join(MODULES, name, "bin/verdaccio"),
      "-c",
      file,
      "-l",
      `127.0.0.1:${port}`,
    ]);
  };

const commander =
  (name: string): Start =>
  async (servers) => {
    const redis = await servers.start(
      (port) => ["redis-server", "--bind", "127.0.0.1", "--port", `${port}`],
      "redis",
    );
    const program = join(MODULES, name, "bin/redis-commander.js");
    const options = ["--nosave", "--noload", "--address", "127.0.0.1", "--redis-host", "127.0.0.1"];
    return servers.start((port) => [
      "node",
      program,
      ...options,
      "--redis-port",
      `${redis}`,
      "--port",
      `${port}`,
    ]);
  };

/** Builds are kept beside the installed packages, where Vite finds React. */
function vite(name: string, source: string, { bug = "", router = "react-router" } = {}): Start {
  return (servers: Servers) => {
    const root = join(INSTALLED, "builds", name);
    if (!existsSync(join(root, "dist"))) {
      cpSync(source, root, { recursive: true });
      const main = join(root, "main.jsx");
      if (existsSync(main))
        writeFileSync(main, readFileSync(main, "utf8").replace(`"react-router"`, `"${router}"`));
      writeFileSync(join(root, "vite.config.js"), `export default { esbuild: { jsx: "automatic" } }`);
      servers.run("env", `VITE_BUG=${bug}`, "node", join(MODULES, "vite/bin/vite.js"), "build", root);
      writeFileSync(join(root, "dist/items.json"), JSON.stringify(ITEMS));
    }
    return servers.files(join(root, "dist"));
  };
}

const mkdocs =
  (theme: string): Start =>
  (servers) => {
    servers.write(
      "docs/index.md",
      `# Garden shop\n\n${"How to run the shop, and how to look after it. ".repeat(6)}`,
    );
    servers.write("docs/trouble.md", TROUBLESHOOTING);
    servers.write("mkdocs.yml", `site_name: Manual\ntheme: {name: ${theme}, highlightjs: false}`);
    servers.run("mkdocs", "build", "--quiet", "--site-dir", theme);
    return servers.files(join(servers.dir, theme));
  };

const nodeRed =
  (name: string): Start =>
  (servers) => {
    // With no catalogue, the editor asks no other site.
    const settings = { uiHost: "127.0.0.1", editorTheme: { tours: false, palette: { catalogues: [] } } };
    const file = servers.write(`${name}/settings.js`, `module.exports = ${JSON.stringify(settings)}`);
    const options = ["--settings", file, "--userDir", join(servers.dir, name)];
    return servers.start((port) => ["node", join(MODULES, name, "red.js"), ...options, "--port", `${port}`]);
  };

const todomvc = (example: string, bundle: RegExp): Application => ({
  name: `todomvc-${example}`,
  start: (servers) => servers.files(join(MODULES, "todomvc")),
  path: `/examples/${example}/`,
  bundle,
});

const SYNCTHING = `<configuration version="36"><options>
  <listenAddress>tcp://127.0.0.1:0</listenAddress><globalAnnounceEnabled>false</globalAnnounceEnabled>
  <localAnnounceEnabled>false</localAnnounceEnabled><relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled>
  <urAccepted>-1</urAccepted><autoUpgradeIntervalH>0</autoUpgradeIntervalH><stunKeepaliveStartS>0</stunKeepaliveStartS>
  <crashReportingEnabled>false</crashReportingEnabled></options></configuration>`;
const ROUTER = "bench/pages/router";

/** The applications on which the rules were tuned. */
export const TUNING: Application[] = [
  { name: "swagger-ui-4", start: swagger("swagger-ui-4"), backend: true, bundle: /ui-bundle\.js/ },
  {
    name: "swagger-ui-5",
    start: swagger("swagger-ui-dist"),
    earlier: swagger("swagger-ui-4"),
    backend: true,
    bundle: /ui-bundle\.js/,
  },
  {
    name: "verdaccio",
    start: verdaccio("verdaccio"),
    earlier: verdaccio("verdaccio-5"),
    backend: true,
    bundle: /\/main\..*js/,
    unstyled: true,
  },
  {
    name: "redis-commander",
    start: commander("redis-commander"),
    earlier: commander("redis-commander-8"),
    backend: true,
    bundle: /redisCommander\.js/,
  },
  {
    name: "vite-react",
    start: vite("react", join(MODULES, "create-vite/template-react")),
    bundle: /index-.*js/,
  },
  {
    name: "react-router",
    start: vite("router", ROUTER),
    earlier: vite("router-6", ROUTER, { router: "react-router-6" }),
    backend: true,
    bundle: /index-.*js/,
    unstyled: true,
    broken: {
      "crash screen": vite("router-crash", ROUTER, { bug: "crash" }),
      "no such route": vite("router-route", ROUTER, { bug: "route" }),
      "crash caught below the header": vite("router-caught", ROUTER, { bug: "caught" }),
    },
  },
  { ...todomvc("angularjs", /\/angular\.js/), others: ["/examples/vue/"] },
  todomvc("backbone", /\/backbone\.js/),
  {
    name: "prometheus",
    start: (servers) =>
      servers.start((port) => [
        "prometheus",
        `--config.file=${servers.write("prometheus.yml", "")}`,
        `--storage.tsdb.path=${servers.dir}/data`,
        `--web.listen-address=127.0.0.1:${port}`,
      ]),
    path: "/classic/graph",
    backend: true,
    bundle: /graph\/index\.js/,
    others: ["/classic/flags"],
  },
  {
    name: "syncthing",
    start: (servers) => {
      servers.write("config.xml", SYNCTHING);
      const options = ["--no-browser", "--no-restart", "--no-default-folder", `--home=${servers.dir}`];
      return servers.start((port) => ["syncthing", "serve", ...options, `--gui-address=127.0.0.1:${port}`]);
    },
    backend: true,
    bundle: /syncthingController\.js/,
  },
  { name: "mkdocs", start: mkdocs("mkdocs"), earlier: mkdocs("readthedocs"), others: ["/trouble/"] },
  {
    name: "django",
    start: (servers) => {
      servers.run("django-admin", "startproject", "shop", ".");
      servers.run("python3", "manage.py", "migrate");
      return servers.start((port) => [
        "python3",
        "manage.py",
        "runserver",
        "--noreload",
        `127.0.0.1:${port}`,
      ]);
    },
    path: "/admin/login/",
  },
  {
    name: "adminer",
    start: (servers) =>
      servers.start((port) => ["php", "-S", `127.0.0.1:${port}`, "-t", "/usr/share/adminer"]),
    path: "/adminer/",
    others: ["/editor/"],
  },
  {
    name: "nginx-listing",
    start: (servers) => servers.files(join(MODULES, "todomvc/examples"), "autoindex on;"),
    unstyled: true,
  },
  {
    name: "node-red",
    start: nodeRed("node-red"),
    earlier: nodeRed("node-red-3"),
    backend: true,
    bundle: /red\/red\.min\.js/,
  },
  {
    name: "jupyter-notebook",
    start: (servers) => {
      servers.write("notes/plan.txt", "Sow in March.");
      const options = [
        "--allow-root",
        "--no-browser",
        "--ip=127.0.0.1",
        "--NotebookApp.token=",
        "--notebook-dir=notes",
      ];
      return servers.start((port) => ["jupyter-notebook", ...options, `--port=${port}`]);
    },
    path: "/tree",
    backend: true,
    bundle: /main\.min\.js/,
  },
];
