import fc from "fast-check";

export const SERVICES = ["web", "db"] as const;
export type Name = (typeof SERVICES)[number];
/** A second service of the policy, which selects the container of `web` by its name. */
export const TWIN = "twin";
export const RUNS = ["watch", "post-deploy", "heal deploy", "smart", "daemon"];

const { constant, constantFrom, boolean, record, oneof, nat } = fc;
const weighted = <T>(weight: number, arbitrary: fc.Arbitrary<T>) => ({ weight, arbitrary });
const sometimes = <T>(arbitrary: fc.Arbitrary<T>, against: number) =>
  oneof({ withCrossShrink: true }, weighted(against, constant(undefined)), weighted(1, arbitrary));
const step = <K extends string, T extends object>(kind: K, fields: { [F in keyof T]: fc.Arbitrary<T[F]> }) =>
  record({ do: constant(kind), ...fields }, { noNullPrototype: true }) as fc.Arbitrary<{ do: K } & T>;
const plain = <T>(fields: { [F in keyof T]: fc.Arbitrary<T[F]> }) =>
  record(fields, { noNullPrototype: true });

const service = constantFrom<Name>("web", "web", "db");
const quality = constantFrom("good", "sick", "crashing");
const EVERYTHING = ["start", "restart", "rollback", "emergency"];

const serviceSetting = plain({
  allow: constantFrom(EVERYTHING, EVERYTHING, ["start", "restart"], ["start"], ["restart", "rollback"], []),
  checks: constantFrom("http", "healthcheck", "both"),
  restart: constantFrom("no", "always", "unless-stopped", "on-failure"),
  attempts: constantFrom(1, 2),
  perHour: constantFrom(4, 2, 1),
  stopExitCode: constantFrom(0, 1, 143),
  stopDelayMs: constantFrom(5, 2500),
});

const setting = plain({
  web: serviceSetting,
  db: serviceSetting,
  webNeedsDb: boolean(),
  parallel: constantFrom(8, 1),
  hostPerHour: constantFrom(60, 60, 3, 1),
  hasTwin: constantFrom(false, false, false, true),
  /** Whose container `db` is, if no policy may touch it. */
  dbOwner: sometimes(constantFrom("swarm", "heal"), 8),
  /** When every permission expires. */
  allowedForMs: sometimes(constant(3_600_000), 6),
  /** As Docker 23 does when the caller goes away. */
  dropsRestarts: boolean(),
});

const fault = oneof(
  weighted(2, step("crash", { service, code: constantFrom(1, 0, 137) })),
  weighted(4, step("sicken", { service, how: constantFrom("curable", "incurable") })),
  weighted(2, step("deploy", { service, quality })),
);

/** What only the slow pass sees. */
const decay = oneof(
  weighted(3, step("leak", { service, how: constantFrom("curable", "incurable") })),
  weighted(3, step("job", { stuck: constantFrom(true, true, false), endWhenStuck: boolean() })),
  weighted(1, step("job ends", { lost: boolean() })),
  weighted(1, step("disk fills", {})),
  weighted(1, step("disk is cleared", {})),
);

const person = oneof(
  weighted(4, step("stop", { service })),
  weighted(2, step("start", { service })),
  weighted(1, step("freeze", { service })),
  weighted(1, step("remove", { service })),
  weighted(2, step("pause", { service: constantFrom<Name | undefined>("web", "db", undefined) })),
  weighted(1, step("resume", {})),
  weighted(1, step("reset", { service })),
  weighted(1, step("reload", {})),
  weighted(1, step("terminate", {})),
);

const forMs = constantFrom(20, 5000, 300_000);
const jump = step("jump", { ms: constantFrom(30_000, -30_000, 7_200_000, -7_200_000) });
const mishap = oneof(
  step("outage", { of: constantFrom("socket", "disk", "receiver", "names"), forMs }),
  step("outage", { of: constantFrom("socket", "disk", "receiver", "names"), forMs }),
  step("reboot", { how: constantFrom("shutdown", "power loss"), forMs }),
  jump,
  step("forget events", {}),
);

const event = oneof(fault, person, mishap);

/** Counted in the run's calls and writes, from its start or from one of its writes to the engine. */
const instant = plain({ write: constantFrom(0, 0, 0, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8), calls: nat(17) });
const rival = oneof(
  step("watch", {}),
  step("smart", {}),
  step("post-deploy", { service }),
  step("heal deploy", { service, quality }),
);
const luck = {
  /** The run is held up before this request to the gate, and a millisecond later something else happens. */
  atGate: sometimes(
    plain({
      request: constantFrom(1, 1, 2, 3),
      stallMs: constantFrom(0, 50, 5000),
      event: oneof(person, event, rival),
    }),
    2,
  ),
  dies: sometimes(instant, 1),
  /** The number of the engine write whose request or reply is lost. */
  loses: sometimes(
    plain({ write: constantFrom(1, 1, 1, 2, 3, 4, 5, 6, 7, 8), what: constantFrom("reply", "request") }),
    5,
  ),
  meanwhile: sometimes(
    plain({
      at: instant,
      event: oneof(event, step("stop", { service }), step("deploy", { service, quality })),
    }),
    1,
  ),
};

const slowPass = step("smart", luck);
/** It is asked to stop after `forMs`, since every minute of it costs real time. */
const daemon = step("daemon", { forMs: constantFrom(10_000, 100_000, 100_000, 400_000), ...luck });
const run = oneof(
  weighted(6, step("watch", luck)),
  weighted(1, slowPass),
  weighted(1, daemon),
  weighted(1, step("post-deploy", { service, ...luck })),
  weighted(1, step("heal deploy", { service, quality, ...luck })),
);

const waitMs = constantFrom(20_000, 20_000, 0, 4, 300, 3000, 90_000, 3_700_000);
const then = <T>(what: fc.Arbitrary<T>) => fc.tuple(what, waitMs);
/** Most steps of an even mix would find nothing to repair, so most come with a run to meet them. */
const episode = oneof(
  weighted(2, fc.tuple(then(oneof(event, run)))),
  weighted(3, fc.tuple(then(fault), then(run))),
  weighted(1, fc.tuple(then(mishap), then(oneof(person, fault)), then(run))),
  weighted(1, fc.tuple(then(oneof(person, fault)), then(mishap), then(run))),
  weighted(1, fc.tuple(then(oneof(person, fault)), then(jump), then(oneof(person, fault)), then(run))),
  weighted(1, fc.tuple(then(fault), fc.tuple(run, constantFrom(100, 600, 1300, 2000)), then(person))),
);
const beside = oneof(
  fc.tuple(fc.tuple(daemon, constant(3000)), then(oneof(fault, person, decay)), then(oneof(event, run))),
  fc.tuple(then(fault), fc.tuple(run, constantFrom(0, 4, 600, 1300, 2000)), then(run)),
  fc.tuple(then(decay), then(slowPass), then(oneof(person, fault, decay)), then(slowPass)),
);
const steps = fc
  .array(oneof(weighted(3, episode), weighted(1, beside)), { maxLength: 6, size: "max" })
  .map((episodes) => episodes.flat());

/** A host, and what happens to it: each step is followed by a wait, while runs go on beside later steps. */
export const history = plain({ setting, steps });

type ValueOf<A> = A extends fc.Arbitrary<infer T> ? T : never;
export type History = ValueOf<typeof history>;
export type Setting = History["setting"];
export type HostEvent = ValueOf<typeof event | typeof decay>;
/** What only a written step has. */
interface Written {
  dryRun?: boolean;
  /** In place of `compose up`. Gives whether it worked. */
  command?(): Promise<boolean>;
  deploy?: { services?: string[]; waitMs?: number };
}
export type RunStep = ValueOf<typeof run> & Written;
export type Instant = ValueOf<typeof instant>;
