import { basename } from "node:path";
import { isOneOff, orchestratorOf } from "../incident/selection.ts";
import type { Container } from "../model/container.ts";
import { COMPOSE_PROJECT, COMPOSE_SERVICE, ROLE } from "../model/labels.ts";
import { invocationOf } from "./command-line.ts";
import { isUnderstudy } from "./relay.ts";

export interface ProcessFacts {
  pid: number;
  parent: number;
  session: number;
  /** Empty for a kernel thread. */
  argv: string[];
  ageMs: number;
  /** The path that systemd or a container runtime gave it. */
  cgroup: string;
  /** It is in a PID namespace below heal's. */
  nested: boolean;
}

export interface StrayRules {
  afterMs: number;
  ignore: string[];
  /** The sessions of registered jobs. */
  sessions: number[];
  self: Pick<ProcessFacts, "pid" | "cgroup">;
}

const CONTAINER =
  /\/(?:docker[-/][0-9a-f]{12}|libpod-|kubepods|cri-containerd-|crio-|lxc[./]|machine\.slice)/;
/** Units that run what people leave behind, and are not that thing's service. */
const CARRIER =
  /^(?:cron|crond|cronie|anacron|atd|sshd?|dropbear|(?:serial-)?getty|rc-local|user|tmux|screen|gnome-terminal-server)(?:@.*)?\.service$/;
const SUPERVISOR = /^(?:runsv|s6-supervise|supervise|supervise-daemon|supervisord|PM2 .*)$/;

/** Why a process, and all that it started, is somebody's business already. */
function ownerOf(facts: ProcessFacts, rules: StrayRules): string | undefined {
  const { program, script } = invocationOf(facts.argv);
  if (
    facts.pid === rules.self.pid ||
    /^heal(?:\.js)?$/.test(basename(script ?? program)) ||
    isUnderstudy(facts.argv)
  )
    return "heal itself";
  if (rules.sessions.includes(facts.session)) return "a registered job";
  if (SUPERVISOR.test(basename(script ?? program)) || program.startsWith("PM2 ")) return "a service";
  return rules.ignore.some((part) => facts.argv.join(" ").includes(part)) ? "ignored" : undefined;
}

export function judgeProcess(
  facts: ProcessFacts,
  ancestors: ProcessFacts[],
  rules: StrayRules,
): { stray: boolean; reason: string } {
  const spared = (reason: string): { stray: false; reason: string } => ({ stray: false, reason });
  if (facts.argv.length === 0) return spared("a kernel thread");
  if (facts.nested || (CONTAINER.test(facts.cgroup) && facts.cgroup !== rules.self.cgroup))
    return spared("inside a container");
  const unit = facts.cgroup.split("/").findLast((part) => /\.(?:service|scope)$/.test(part)) ?? "";
  if (facts.pid === 1 || (unit.endsWith(".service") && !CARRIER.test(unit))) return spared("a service");
  const owner = [facts, ...ancestors].map((each) => ownerOf(each, rules)).find(Boolean);
  if (owner) return spared(owner);
  const { script, inline, interpreted } = invocationOf(facts.argv);
  if (!script && !inline) return spared(interpreted ? "interactive" : "no script");
  return facts.ageMs < rules.afterMs
    ? spared("young")
    : { stray: true, reason: "a script that nobody registered" };
}

/** One process for each stray tree in a session: the topmost script, and not the `sh -c` that cron put above it. */
export function strayProcesses(all: ProcessFacts[], rules: StrayRules): ProcessFacts[] {
  const byPid = new Map(all.map((each) => [each.pid, each]));
  const ancestorsOf = ({ parent }: ProcessFacts): ProcessFacts[] => {
    const line = new Set<ProcessFacts>();
    for (let next = byPid.get(parent); next && !line.has(next); next = byPid.get(next.parent)) line.add(next);
    return [...line];
  };
  const strays = all.filter((each) => judgeProcess(each, ancestorsOf(each), rules).stray);
  const parents = new Set(strays.map(({ parent }) => parent));
  const named = new Set(
    strays.filter(({ pid, argv }) => !(parents.has(pid) && invocationOf(argv).shellCode)),
  );
  return [...named].filter(
    (each) => !ancestorsOf(each).some((above) => named.has(above) && above.session === each.session),
  );
}

/** For a container that the policy does not watch. `jobCommands` are those that run in registered jobs. */
export function isStrayContainer(
  container: Container,
  jobCommands: string[][],
  { afterMs, ignore }: Pick<StrayRules, "afterMs" | "ignore">,
  nowMs: number,
): boolean {
  const { name, imageName, labels, restartPolicy, ports, health } = container;
  if (container.status !== "running" || nowMs - (container.startedAtMs ?? nowMs) < afterMs) return false;
  if (orchestratorOf(container) || labels[ROLE]) return false;
  if (ignore.some((part) => name.includes(part) || imageName.includes(part))) return false;
  const names = [name, imageName, labels[COMPOSE_SERVICE]];
  if (jobCommands.some((argv) => argv.includes("run") && argv.some((arg) => names.includes(arg))))
    return false;
  const looksLikeService =
    labels[COMPOSE_PROJECT] || restartPolicy.name !== "no" || ports.length > 0 || health;
  return isOneOff(container) || !looksLikeService;
}
