import { expect, test } from "vitest";
import {
  isStrayContainer,
  judgeProcess,
  type ProcessFacts,
  strayProcesses,
} from "../../../src/jobs/strays.ts";
import type { Container } from "../../../src/model/container.ts";
import { COMPOSE_ONE_OFF, COMPOSE_PROJECT } from "../../../src/model/labels.ts";
import { containerOf, NOW } from "../../support/facts.ts";

const USER = "/user.slice/user-1000.slice";
const rules = { afterMs: 1000, ignore: ["backup"], sessions: [77], self: { pid: 9, cgroup: "/" } };
const factsOf = (overrides: Partial<ProcessFacts>): ProcessFacts => ({
  ...{ pid: 50, parent: 1, session: 40, argv: ["python3", "crawl.py"], ageMs: 1000, nested: false },
  cgroup: `${USER}/session-3.scope`,
  ...overrides,
});
const STRAY = "a script that nobody registered";

test.each<[string, Partial<ProcessFacts>, string]>([
  ["in a login session", {}, STRAY],
  ["under cron", { cgroup: "/system.slice/cron.service" }, STRAY],
  ["under tmux", { cgroup: `${USER}/user@1000.service/tmux-spawn-1.scope` }, STRAY],
  ["without systemd", { cgroup: "/" }, STRAY],
  ["just begun", { ageMs: 999 }, "young"],
  ["of a system unit", { cgroup: "/system.slice/shop.service" }, "a service"],
  ["of a user unit", { cgroup: `${USER}/user@1000.service/app.slice/bot.service` }, "a service"],
  ["in a PID namespace", { nested: true }, "inside a container"],
  ["with the host's PIDs", { cgroup: "/system.slice/docker-0123456789abcdef.scope" }, "inside a container"],
  ["of the kernel", { argv: [] }, "a kernel thread"],
  ["at a prompt", { argv: ["/bin/bash", "--rcfile", "rc", "-i"] }, "interactive"],
  ["that is a login shell", { argv: ["-bash"] }, "no script"],
  ["that is heal", { argv: ["node", "/usr/bin/heal", "daemon"] }, "heal itself"],
  ["of a job", { session: 77 }, "a registered job"],
  ["that the policy names", { argv: ["sh", "/srv/backup.sh"] }, "ignored"],
])("a process %s", (_name, facts, reason) => {
  expect(judgeProcess(factsOf(facts), [], rules)).toEqual({ stray: reason === STRAY, reason });
});

test("a tree is reported once, by its script, and a supervisor's children not at all", () => {
  const all = [
    factsOf({ pid: 20, argv: ["/bin/sh", "-c", "./all.sh >log"] }),
    factsOf({ pid: 21, parent: 20, argv: ["/bin/sh", "./all.sh"] }),
    factsOf({ pid: 22, parent: 21 }),
    factsOf({ pid: 30, argv: ["python3", "/usr/bin/supervisord"] }),
    factsOf({ pid: 31, parent: 30 }),
  ];
  expect(strayProcesses(all, rules).map(({ pid }) => pid)).toEqual([21]);
});

test.each<[string, Partial<Container>, boolean]>([
  ["from a bare docker run", {}, true],
  ["from compose run", { labels: { [COMPOSE_PROJECT]: "shop", [COMPOSE_ONE_OFF]: "True" } }, true],
  ["of a Compose service", { labels: { [COMPOSE_PROJECT]: "shop" } }, false],
  ["with a restart policy", { restartPolicy: { name: "always", maxRetries: 0 } }, false],
  ["just begun", { startedAtMs: NOW - 999 }, false],
  ["that a job runs", { imageName: "crawler:2" }, false],
  ["that the policy names", { name: "db-backup" }, false],
])("a container %s", (_name, overrides, expected) => {
  const bare = { labels: {}, health: undefined, ports: [], restartPolicy: { name: "no", maxRetries: 0 } };
  const container = containerOf({ ...bare, startedAtMs: NOW - 1000, ...overrides });
  expect(isStrayContainer(container, [["docker", "run", "crawler:2"]], rules, NOW)).toBe(expected);
});
