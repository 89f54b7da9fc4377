import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { buildPolicy } from "../../config/build.ts";
import { Gate, type GateSetting } from "../../gate/gate.ts";
import type { Writer } from "../../gate/writer.ts";
import type { Leases } from "../../model/claim.ts";
import type { Container, Snapshot } from "../../model/container.ts";
import type { Permission, Policy } from "../../model/policy.ts";
import type { ReleaseStore } from "../../model/release.ts";
import { emptyState } from "../../model/state.ts";
import { listed } from "../../model/text.ts";
import { type Clock, HOUR, MINUTE } from "../../model/time.ts";
import { Claims } from "../../store/claims.ts";
import { MemoryStateStore } from "../../store/state-store.ts";
import { type Finding, fine, problem } from "./finding.ts";

/** One restart of a container that exists only here. */
interface Trial {
  what: string;
  allow: Permission[];
  setting?: Partial<GateSetting>;
  /** The reason that is due. Unset for the control, which shows that the others fail for theirs alone. */
  denial?: RegExp;
}

type MakeGate = (writer: Writer, setting: GateSetting) => Pick<Gate, "perform">;

const NAME = "heal-doctor-dummy";
const RESTART = [{ action: "restart" }];
const REINSTALL = "Stop heal's timers and daemon, install heal anew, and report this.";
const TRIALS: Trial[] = [
  { what: "an allowed restart", allow: RESTART },
  { what: "an action outside the allowlist", allow: [{ action: "start" }], denial: /not in the allowlist/ },
  { what: "an expired permission", allow: [{ action: "restart", untilMs: 0 }], denial: /expired/ },
  { what: "heal's own container", allow: RESTART, setting: { ownIds: [NAME] }, denial: /own container/ },
  { what: "a run without its claim", allow: RESTART, setting: { claims: claimsOf(false) }, denial: /claim/ },
];

/** Through the real gate, with a state in memory and a writer that only records. */
export async function checkGate(
  policy: Policy | undefined,
  clock: Clock,
  makeGate: MakeGate = (writer, setting) => new Gate(writer, setting),
): Promise<Finding[]> {
  const breaches = (
    await Promise.all(TRIALS.map((trial) => breachIn(trial, policy, clock, makeGate)))
  ).filter((breach) => breach !== undefined);
  if (breaches.length > 0) return breaches.map((breach) => problem(breach, REINSTALL));
  const denied = TRIALS.filter(({ denial }) => denial).map(({ what }) => what);
  return [fine(`The gate passed an allowed restart, and denied ${listed(denied)}.`)];
}

/** The child makes a dry run, so that it does no harm if the guard is broken. */
export async function checkRecursionGuard([program = "", ...args]: string[]): Promise<Finding[]> {
  const child = spawn(program, [...args, "watch", "--dry-run"], {
    env: { ...process.env, HEAL_INVOKED_BY: `heal doctor (pid ${process.pid})` },
    stdio: ["ignore", "ignore", "pipe"],
    timeout: MINUTE,
    killSignal: "SIGKILL",
  });
  const [said, [code, signal]] = await Promise.all([text(child.stderr), once(child, "close")]);
  // An invalid policy gives 2 as well.
  if (code === 2 && said.includes("HEAL_INVOKED_BY"))
    return [fine("A loop that heal itself started refused to run, with exit code 2.")];
  return [
    problem(`The guard did not stop a loop that heal itself started (exit ${code ?? signal}).`, REINSTALL),
  ];
}

async function breachIn(
  trial: Trial,
  real: Policy | undefined,
  clock: Clock,
  makeGate: MakeGate,
): Promise<string | undefined> {
  const dummy = buildPolicy(
    { version: 1, services: { [NAME]: { container: { kind: "container", name: NAME } } } },
    new Map(),
  );
  const services = dummy.services.map((service) => ({ ...service, allow: trial.allow }));
  const [service] = services;
  if (!service) return "The gate could not be tried: the test's own policy has no service.";
  const container = sickContainer(Date.now());
  const calls: string[] = [];
  const store = new MemoryStateStore(emptyState(), clock);
  const writer = { engine: recorder<Writer["engine"]>(calls), ...pickCommands(recorder<Writer>(calls)) };
  const gate = makeGate(writer, {
    loop: "watch",
    // A maintenance window that is open now would deny the control.
    policy: { ...(real ?? dummy), services, maintenance: [], limits: dummy.limits },
    claims: claimsOf(true),
    store,
    write: async (edit) => store.change(edit),
    releaseStore: recorder<ReleaseStore>(calls),
    reader: { ...recorder<GateSetting["reader"]>(calls), snapshot: async () => snapshotOf(container) },
    clock,
    scrub: (words) => words,
    ownIds: [],
    signal: new AbortController().signal,
    ending: new AbortController().signal,
    ...trial.setting,
  });
  const reason = "a test of the gate";
  const subject = { service, watched: true, needs: [], completes: "no" as const };
  const failing = { kind: "failing" as const, fault: "unhealthy" as const, reason, targets: [container] };
  const request = { service: NAME, reason, repair: { subject, failing, memory: {} } };
  const { outcome, detail } = await gate.perform({ kind: "restart", container }, request);
  if (!trial.denial) {
    const passed = outcome === "done" && calls.join() === "restart";
    return passed ? undefined : `The gate did not pass ${trial.what}: ${detail}.`;
  }
  if (outcome !== "denied" || calls.length > 0) return `The gate did not deny ${trial.what}.`;
  return trial.denial.test(detail)
    ? undefined
    : `The gate denied ${trial.what} for the wrong reason: ${detail}.`;
}

/** Has every method, and each only notes its name. */
function recorder<T extends object>(calls: string[]): T {
  return new Proxy({} as T, { get: (_, name) => async () => void calls.push(String(name)) });
}

/** Spreading a Proxy copies no methods, so list them. */
function pickCommands({ runOnHost, runDeploy }: Writer): Omit<Writer, "engine"> {
  return { runOnHost, runDeploy };
}

function claimsOf(owned: boolean): Claims {
  const nothing = (): void => undefined;
  const lease = { token: NAME, owned: () => owned, extend: nothing, adopt: () => nothing, release: nothing };
  return new Claims(recorder<Leases>([]), { loop: "doctor", runMs: 0 }, lease);
}

function snapshotOf(container: Container): Snapshot {
  return {
    atMs: Date.now(),
    listed: [container],
    inspected: new Map([[container.id, container]]),
    unreadable: new Map(),
    history: { events: [], completeSinceMs: 0 },
  };
}

function sickContainer(nowMs: number): Container {
  const probes = [{ startedAtMs: nowMs - MINUTE, passed: false, output: "" }];
  return {
    id: NAME,
    name: NAME,
    labels: {},
    status: "running",
    createdAtMs: nowMs - HOUR,
    startedAtMs: nowMs - HOUR,
    imageId: "",
    imageName: "",
    run: "1",
    exit: "",
    exitCode: 0,
    startError: "",
    oomKilled: false,
    restartCount: 0,
    restartPolicy: { name: "no", maxRetries: 0 },
    stopSignal: 15,
    stopTimeoutMs: 0,
    health: { status: "unhealthy", probes, retries: 1, needsMs: 0 },
    ports: [],
    exposedPorts: [],
    addresses: [],
    mounts: [],
    tty: false,
    secrets: [],
  };
}
