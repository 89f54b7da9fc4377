import { cpSync } from "node:fs";
import { join } from "node:path";
import { type Application, MODULES } from "./servers.ts";

const DOCSIFY = `<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="/lib/themes/pure.css">
<body><div id="app"></div><script>window.$docsify = { name: "Manual" }</script><script src="/lib/docsify.min.js"></script>`;

/** Applications that no rule was tuned on. Once one is, it belongs in tuning.ts. */
export const HELD_OUT: Application[] = [
  {
    name: "json-server",
    start: (servers) => {
      const file = servers.write(
        "db.json",
        JSON.stringify({ tools: [{ id: 1 }], seeds: [{ id: 1 }], orders: [] }),
      );
      const program = join(MODULES, "json-server/lib/cli/bin.js");
      return servers.start((port) => ["node", program, file, "--host", "127.0.0.1", "--port", `${port}`]);
    },
    backend: true,
    bundle: /\/script\.js/,
  },
  {
    name: "maildev",
    start: (servers) => {
      const options = [
        "--ip",
        "127.0.0.1",
        "--web-ip",
        "127.0.0.1",
        "--mail-directory",
        join(servers.dir, "mail"),
      ];
      return servers.start((port) => [
        "node",
        join(MODULES, "maildev/bin/maildev"),
        ...options,
        "--web",
        `${port}`,
      ]);
    },
    backend: true,
    bundle: /\/angular(?:\.min)?\.js/,
  },
  {
    name: "docsify",
    start: (servers) => {
      cpSync(join(MODULES, "docsify/lib"), join(servers.dir, "lib"), { recursive: true });
      servers.write("index.html", DOCSIFY);
      servers.write(
        "README.md",
        `# Garden shop\n\n${"How to run the shop, and how to look after it. ".repeat(6)}`,
      );
      return servers.files(servers.dir);
    },
    backend: true,
    bundle: /docsify\.min\.js/,
  },
  {
    name: "dokuwiki",
    start: (servers) => {
      // Its cache then goes into this run's folder.
      cpSync("/var/lib/dokuwiki/data", join(servers.dir, "data"), { recursive: true, dereference: true });
      cpSync("/etc/dokuwiki", join(servers.dir, "conf"), { recursive: true, dereference: true });
      servers.write(
        "conf/local.php",
        `<?php $conf['savedir'] = '${servers.dir}/data'; $conf['updatecheck'] = 0;`,
      );
      const first = servers.write("first.php", `<?php define('DOKU_CONF', '${servers.dir}/conf/');`);
      const options = ["-d", `auto_prepend_file=${first}`, "-t", "/usr/share/dokuwiki"];
      return servers.start((port) => ["php", "-S", `127.0.0.1:${port}`, ...options]);
    },
    path: "/doku.php?id=wiki:welcome",
    others: ["/doku.php?id=wiki:syntax", "/doku.php?id=start&do=recent"],
  },
  {
    name: "deluge",
    start: (servers) => {
      const options = ["--do-not-daemonize", "--config", servers.dir, "--interface", "127.0.0.1"];
      return servers.start((port) => ["deluge-web", ...options, "--port", `${port}`]);
    },
    backend: true,
    bundle: /\/deluge-all/,
  },
  {
    name: "transmission",
    start: (servers) => {
      const quiet = ["--no-dht", "--no-lpd", "--no-portmap", "--no-utp", "-i", "127.0.0.1", "-I", "::1"];
      const options = [
        "--foreground",
        "--config-dir",
        servers.dir,
        "--rpc-bind-address",
        "127.0.0.1",
        ...quiet,
      ];
      return servers.start((port) => ["transmission-daemon", ...options, "--port", `${port}`]);
    },
    path: "/transmission/web/",
    backend: true,
    bundle: /\/transmission\.js/,
  },
  {
    name: "tiddlywiki",
    start: (servers) => {
      const wiki = ["node", join(MODULES, "tiddlywiki/tiddlywiki.js"), "wiki"];
      servers.run(...wiki, "--init", "server");
      return servers.start((port) => [...wiki, "--listen", "host=127.0.0.1", `port=${port}`]);
    },
    backend: true,
    unstyled: true,
  },
];
