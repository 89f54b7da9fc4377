import { cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterAll, afterEach, beforeAll } from "vitest";
import { stringify } from "yaml";
import { type Finished, start, succeed } from "../support/process.ts";
import type { Received } from "../support/receiver.ts";
import { checkoutPath } from "../support/sandbox.ts";
import { waitFor } from "../support/wait.ts";

const SCRIPT = checkoutPath("test/hosts/scripts/host.sh");
const {
  HEAL_HOSTS: WORK = "",
  HEAL_HOSTS_IMAGE: IMAGE = "",
  HEAL_HOSTS_RELEASED: RELEASED = "",
} = process.env;

const RECEIVER_UNIT = `[Unit]
Before=docker.service
[Service]
ExecStart=/usr/bin/node /mnt/receiver.mjs
[Install]
WantedBy=multi-user.target
`;

/** A Debian host with systemd. The user `ops` has sudo, and `ci` is only in the docker group. */
export class Host {
  private dir = "";
  private messagesRead = 0;

  async create(): Promise<void> {
    if (!WORK) throw new Error("These tests need their host image.\nRun them with: npm run test:hosts");
    this.dir = mkdtempSync(join(WORK, "host-"));
    await succeed([SCRIPT, "create", this.dir, IMAGE]);
    await succeed(["cp", "-r", join(WORK, "current"), join(WORK, "app.tar"), this.shared("")]);
    cpSync(checkoutPath("test/hosts/receiver.mjs"), this.shared("receiver.mjs"));
    writeFileSync(this.shared("messages"), "");
    await this.boot();
    await this.write("/etc/systemd/system/receiver.service", RECEIVER_UNIT);
    await this.sh("sudo systemctl enable --now receiver");
  }

  boot(): Promise<string> {
    return succeed([SCRIPT, "boot", this.dir]);
  }

  end(how: "power-off" | "cut-power" | "remove"): Promise<string> {
    return succeed([SCRIPT, how, this.dir]);
  }

  run(command: string, user = "ops"): Promise<Finished> {
    return start([SCRIPT, "run", this.dir, user, command]).finished;
  }

  /** Runs a command that must work, and gives its output. */
  async sh(command: string, user = "ops"): Promise<string> {
    const { code, stdout, stderr } = await this.run(`set -e; ${command}`, user);
    if (code !== 0) throw new Error(`${command} gave exit code ${code}:\n${stdout}${stderr}`);
    return stdout.trim();
  }

  /** Waits until the command works. */
  async until(command: string, timeoutMs = 90_000): Promise<void> {
    await this.sh(
      `end=$((SECONDS + ${timeoutMs / 1000})); until ${command}; do ((SECONDS < end)); sleep 0.5; done`,
    );
  }

  async write(path: string, text: string, mode = "644"): Promise<void> {
    writeFileSync(this.shared(basename(path)), text);
    await this.sh(`sudo install -D -m ${mode} /mnt/${basename(path)} ${path}`);
  }

  /** Does what `sudo npm install --global` would, which has no registry here. */
  async installPackage(version: "current" | "released"): Promise<void> {
    if (version === "released") await succeed(["cp", "-r", RELEASED, this.shared(version)]);
    await this.sh(
      `sudo rm -rf /usr/local/{bin,lib/node_modules}/heal; sudo cp -rP /mnt/${version}/. /usr/local`,
    );
  }

  /** The policy's webhook is in heal.env, which only root may read. */
  async writePolicy(document: object): Promise<void> {
    const notify = [{ type: "webhook", url: "${HEAL_WEBHOOK}", events: ["healed", "escalated", "resolved"] }];
    await this.write("/etc/heal/heal.yml", stringify({ version: 1, notify, ...document }));
    await this.write("/etc/heal/heal.env", "HEAL_WEBHOOK='http://127.0.0.1:9900/hook'\n", "600");
  }

  /** Runs `heal install`, and then the command that it prints, as it is printed. */
  async installHeal(how: string, variables = ""): Promise<Finished> {
    const installed = await this.run(`sudo ${variables} heal install ${how}`);
    if (installed.code !== 0) throw new Error(installed.stderr);
    const enable = /^To start it, run: (.+)$/m.exec(installed.stdout)?.[1];
    // The last release prints it without sudo.
    if (enable) await this.sh(enable, enable.startsWith("sudo ") ? "ops" : "root");
    return installed;
  }

  /** The messages since the last call, once there are that many. */
  async messages(atLeast = 0): Promise<Received[]> {
    const unread = (): string[] =>
      readFileSync(this.shared("messages"), "utf8").split("\n").slice(this.messagesRead, -1);
    await waitFor(`${atLeast} messages`, () => unread().length >= atLeast, 90_000);
    const lines = unread();
    this.messagesRead += lines.length;
    return lines.map((line) => JSON.parse(line));
  }

  /** The same, each as "healed web", or as "resolved heal" when it is about heal itself. */
  async events(atLeast = 0): Promise<string[]> {
    return (await this.messages(atLeast)).map(({ event, service }) => `${event} ${service ?? "heal"}`);
  }

  private shared(name: string): string {
    return join(this.dir, "shared", name);
  }
}

/** One host for all tests of a file, which run in order and build on each other. */
export function hostForFile(): Host {
  const host = new Host();
  beforeAll(() => host.create());
  afterEach(async ({ task }) => {
    if (task.result?.state !== "fail") return;
    const look =
      "sudo heal log -n 20; sudo journalctl -u 'heal-*' -n 10; tail -n 5 /mnt/messages; docker ps --all; sudo podman ps --all";
    const { stdout, stderr } = await host.run(look);
    console.error(`--- ${task.name}\n${stdout}${stderr}`);
  });
  afterAll(() => host.end("remove"));
  return host;
}
