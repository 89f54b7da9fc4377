import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fetch } from "undici";
import { listen } from "../../test/support/server.ts";
import { waitFor } from "../../test/support/wait.ts";

export const INSTALLED = resolve(".tools/pages");
export const MODULES = join(INSTALLED, "node_modules");

/** The programs and files of one application. They listen on loopback, in a namespace with no network. */
export class Servers {
  readonly dir = mkdtempSync(join(tmpdir(), "heal-bench-pages-"));
  private readonly children: ChildProcess[] = [];

  write(name: string, content: string): string {
    const path = join(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  run(...[program = "", ...args]: string[]): string {
    return execFileSync(program, args, { ...this.options(), encoding: "utf8", stdio: "pipe" });
  }

  /** Starts a server on a free port, and gives that port once it answers. */
  async start(command: (port: number) => string[], protocol = "http"): Promise<number> {
    const { port, close } = await listen(createServer());
    close();
    const [program = "", ...args] = command(port);
    this.children.push(spawn(program, args, { ...this.options(), stdio: "ignore", detached: true }));
    if (protocol === "http")
      await waitFor(`${program} to answer`, () => fetch(`http://127.0.0.1:${port}/`), 120_000);
    return port;
  }

  /** Serves a folder with nginx. */
  files(root: string, directives = ""): Promise<number> {
    return this.start((port) => {
      const server = `server { listen 127.0.0.1:${port}; root ${root}; ${directives} }`;
      const http = `http { include /etc/nginx/mime.types; access_log off; ${server} }`;
      const config = `daemon off; master_process off; pid ${this.dir}/${port}.pid; events {} ${http}`;
      return ["nginx", "-e", "stderr", "-c", this.write(`${port}.conf`, config)];
    });
  }

  stop(): void {
    for (const { pid, exitCode } of this.children)
      if (pid && exitCode === null) process.kill(-pid, "SIGKILL");
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }

  private options(): { cwd: string; env: NodeJS.ProcessEnv } {
    const PATH = `${dirname(process.execPath)}:/usr/bin:/usr/sbin:/bin`;
    return { cwd: this.dir, env: { PATH, HOME: this.dir, LANG: "C.UTF-8", STNOUPGRADE: "1" } };
  }
}

export type Start = (servers: Servers) => Promise<number>;

export interface Application {
  name: string;
  start: Start;
  path?: string;
  /** The page is of no use without its requests for data. */
  backend?: boolean;
  /** The path of the script without which it does not work. */
  bundle?: RegExp;
  /** It has no stylesheet in a file of its own. */
  unstyled?: boolean;
  /** An earlier version, from which it is upgraded. */
  earlier?: Start;
  /** Other sound pages of it, which stand for a redesign. */
  others?: string[];
  /** Builds of it that are broken, by name. */
  broken?: Record<string, Start>;
}
