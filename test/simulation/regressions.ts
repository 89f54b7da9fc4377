import type { History } from "./history.ts";
import { historyOf, settingWith } from "./written-history.ts";

const service = "web";
const setBack = { do: "jump", ms: -7_200_000 };
const powerLoss = { do: "reboot", how: "power loss", forMs: 20 };
const breaks = { do: "sicken", service, how: "incurable" };
/** The first write is the restart, and the second creates the stand-in. */
const duringCreation = (event: object) => ({ do: "watch", meanwhile: { at: { write: 2, calls: 0 }, event } });

const resetAfterCutSwap: [object, number][] = [
  [{ do: "sicken", service, how: "curable" }, 3000],
  [{ do: "watch" }, 20_000],
  [{ do: "crash", service, code: 1 }, 3000],
  [{ do: "watch", dies: { write: 1, calls: 0 } }, 3_700_000],
  [{ do: "reset", service }, 0],
];

/** Histories that once broke a promise, by what holds now. */
export const REGRESSIONS: Record<string, History> = {
  "a stop after the clock was set back is held": historyOf(
    {},
    [setBack, 300],
    [{ do: "stop", service }, 3000],
    [{ do: "watch" }, 3000],
  ),
  "such a stop is still held once the clock has caught up": historyOf(
    {},
    [setBack, 300],
    [{ do: "stop", service }, 0],
  ),
  "an engine that started in the future has not restarted since a stop": historyOf(
    { stopExitCode: 0 },
    [setBack, 300],
    [{ do: "deploy", service, quality: "good" }, 20_000],
    [{ do: "watch" }, 3000],
    [{ do: "stop", service }, 300],
    [{ do: "forget events" }, 300],
    [{ do: "watch" }, 3000],
  ),
  "a stop from before the clock was set back does not excuse a later crash": historyOf(
    {},
    [{ do: "stop", service }, 300],
    [setBack, 300],
    [{ do: "start", service }, 3000],
    [{ do: "crash", service, code: 1 }, 0],
  ),
  "nor one whose date falls just before that crash": historyOf(
    {},
    [{ do: "stop", service }, 20_000],
    [{ do: "start", service }, 0],
    [{ do: "jump", ms: -30_000 }, 20_000],
    [{ do: "crash", service, code: 1 }, 3000],
    [{ do: "watch" }, 3000],
  ),
  "a stop that the clock hides is not taken for a crash": historyOf(
    {},
    [{ do: "pause", service }, 0],
    [{ do: "stop", service }, 300],
    [{ do: "jump", ms: -30_000 }, 300],
    [{ do: "watch" }, 3000],
  ),
  "a stop during the back-off of a run that the clock hides is held": historyOf(
    { restart: "on-failure" },
    [{ do: "deploy", service, quality: "crashing" }, 1100],
    [setBack, 0],
    [{ do: "stop", service }, 300],
    [{ do: "watch" }, 3000],
  ),
  "a restart that was never sent does not excuse a stop after the clock was set back": historyOf(
    { checks: "healthcheck" },
    [{ do: "sicken", service, how: "curable" }, 20_000],
    [{ do: "watch", dies: { write: 0, calls: 8 } }, 20_000],
    [setBack, 90_000],
    [{ do: "stop", service }, 20_000],
    [{ do: "watch" }, 3000],
  ),
  "an original that crashed without its restart policy is not held once that is back": historyOf(
    { restart: "always" },
    [breaks, 3000],
    [{ do: "watch", loses: { write: 3, what: "reply" }, dies: { write: 5, calls: 0 } }, 20_000],
    [{ do: "crash", service, code: 1 }, 20_000],
    [{ do: "watch", dies: { write: 1, calls: 0 } }, 3000],
    [{ do: "forget events" }, 0],
  ),
  "the stand-in of a swap that was given up is removed while a later one serves": historyOf(
    { restart: "unless-stopped" },
    [{ do: "deploy", service, quality: "crashing" }, 20_000],
    [{ do: "watch", dies: { write: 1, calls: 0 } }, 4],
    [{ do: "heal deploy", service, quality: "sick", loses: { write: 1, what: "reply" } }, 20_000],
  ),
  "a slow stop of a container whose start lies in the future is waited for": historyOf(
    { stopDelayMs: 2500 },
    [setBack, 300],
    [{ do: "sicken", service, how: "curable" }, 300],
    [{ do: "watch" }, 4],
    [{ do: "stop", service }, 0],
    [{ do: "jump", ms: 30_000 }, 20_000],
  ),
  "so is heal's own restart of one, whose reply was lost": historyOf(
    { checks: "both" },
    [setBack, 3000],
    [{ do: "sicken", service, how: "curable" }, 4],
    [{ do: "watch", loses: { write: 1, what: "reply" } }, 20_000],
  ),
  "a container whose start lies in the future is cured without waiting for the clock": historyOf(
    {},
    [setBack, 300],
    [{ do: "sicken", service, how: "curable" }, 300],
  ),
  "a stop while the stand-in is created ends the swap": historyOf(
    {},
    [breaks, 3000],
    [duringCreation({ do: "stop", service }), 20_000],
  ),
  "so does a stop of an original that was down when the swap was planned": historyOf(
    { allow: ["emergency"] },
    [{ do: "crash", service, code: 1 }, 3000],
    [{ do: "watch" }, 100],
    [{ do: "start", service }, 20],
    [{ do: "stop", service }, 20_000],
  ),
  "a reset outlasts the undoing of a swap that was cut short before it": historyOf(
    { perHour: 1 },
    ...resetAfterCutSwap,
  ),
  "also where the first undoing loses a reply": historyOf({ perHour: 1 }, ...resetAfterCutSwap, [
    { do: "watch", loses: { write: 2, what: "reply" } },
    20_000,
  ]),
  "a stand-in is not started beside an original that someone has started again": historyOf(
    {},
    [breaks, 3000],
    [{ do: "watch", meanwhile: { at: { write: 3, calls: 1 }, event: { do: "start", service } } }, 20_000],
  ),
  "undoing one of two swaps of the same millisecond leaves the other's stand-in": historyOf(
    {},
    [{ do: "deploy", service: "db", quality: "crashing" }, 20_000],
    [{ do: "deploy", service, quality: "crashing" }, 20_000],
    [
      {
        do: "watch",
        meanwhile: { at: { write: 6, calls: 0 }, event: { do: "deploy", service, quality: "good" } },
      },
      20_000,
    ],
  ),
  "a stand-in that is created after its swap was undone is removed": historyOf(
    { checks: "healthcheck" },
    [breaks, 3000],
    [{ do: "watch", loses: { write: 2, what: "reply" } }, 20_000],
  ),
  "an original that heal's own restart left down is not held after its time aside": historyOf(
    { checks: "healthcheck", perHour: 1, stopExitCode: 0 },
    [{ do: "heal deploy", service, quality: "sick", dies: { write: 1, calls: 0 } }, 40_000],
    [{ do: "post-deploy", service }, 1300],
    [{ do: "remove", service }, 20_000],
  ),
  "a deploy after the clock was set back is seen as one": historyOf(
    { restart: "unless-stopped" },
    [{ do: "deploy", service, quality: "crashing" }, 60_000],
    [setBack, 40_000],
    [{ do: "watch" }, 0],
    [{ do: "deploy", service, quality: "good" }, 20_000],
  ),
  "the stop of an earlier run excuses no crash of a run whose start lies in the future": historyOf(
    {},
    [{ do: "stop", service }, 20_000],
    [{ do: "start", service }, 0],
    [{ do: "jump", ms: -30_000 }, 20_300],
    [{ do: "watch" }, 40_000],
    [{ do: "crash", service, code: 1 }, 20_000],
  ),
  "nor where a pass comes just as the clock repeats that stop": historyOf(
    {},
    [{ do: "stop", service }, 20_000],
    [{ do: "start", service }, 0],
    [{ do: "jump", ms: -30_000 }, 10_300],
    [{ do: "watch" }, 40_000],
    [{ do: "crash", service, code: 1 }, 20_000],
  ),
  "a stop signal that the clock has left in the future holds nothing for longer than a stop takes": historyOf(
    {},
    [{ do: "stop", service }, 0],
    [{ do: "jump", ms: 7_200_000 }, 20_000],
    [{ do: "start", service }, 20_000],
    [setBack, 20_000],
    [{ do: "watch" }, 20_000],
    [{ do: "sicken", service, how: "curable" }, 20_000],
    [setBack, 20_000],
    [{ do: "watch" }, 20_000],
  ),
  "a stop that comes while the original loses its restart policy is held": historyOf(
    { restart: "always" },
    [breaks, 3000],
    [
      {
        do: "watch",
        meanwhile: { at: { write: 3, calls: 0 }, event: { do: "stop", service } },
        dies: { write: 3, calls: 2 },
      },
      20_000,
    ],
  ),
  "an earlier run's stop excuses no crash that the clock has dated before it": historyOf(
    {},
    [{ do: "stop", service }, 3_700_000],
    [{ do: "start", service }, 20_000],
    [setBack, 20_000],
    [{ do: "crash", service, code: 1 }, 3_700_000],
  ),
  "a stop in Docker's back-off is held, though the clock hides it until the log has lost it": historyOf(
    { restart: "unless-stopped" },
    [{ do: "pause", service }, 20_000],
    [{ do: "deploy", service, quality: "crashing" }, 40_000],
    [{ do: "stop", service }, 20_000],
    [{ do: "jump", ms: -30_000 }, 300],
    [{ do: "watch" }, 20_000],
    [{ do: "forget events" }, 20_000],
  ),
  "a power loss during heal's restart is no stop, also after the clock was set back": historyOf(
    { attempts: 2, stopDelayMs: 2500 },
    [{ do: "sicken", service, how: "curable" }, 20_000],
    [{ do: "watch" }, 3000],
    [{ do: "reboot", how: "power loss", forMs: 5000 }, 300],
    [{ do: "jump", ms: -30_000 }, 40_000],
  ),
  "a crash loop gets its all-clear although the clock was set back in the pass that found it": historyOf(
    { restart: "unless-stopped" },
    [{ do: "watch" }, 20_000],
    [{ do: "crash", service, code: 1 }, 20_000],
    [{ do: "crash", service, code: 1 }, 20_000],
    [{ do: "crash", service, code: 1 }, 20_000],
    [{ do: "watch", meanwhile: { at: { write: 0, calls: 3 }, event: setBack } }, 100],
    [{ do: "resume" }, 20_000],
  ),
  "an original that is started just as it is set aside is not left down by a failed swap": historyOf(
    { allow: ["rollback", "emergency"] },
    [{ do: "crash", service, code: 1 }, 20_000],
    [
      {
        do: "watch",
        meanwhile: { at: { write: 1, calls: 2 }, event: { do: "start", service } },
        loses: { write: 4, what: "reply" },
      },
      20_000,
    ],
  ),
  "a deploy that was killed does not excuse a removal that comes after it was found dead": historyOf(
    {},
    [
      { do: "heal deploy", service, quality: "good", atGate: { request: 1, stallMs: 50, event: powerLoss } },
      20_000,
    ],
    [{ do: "watch" }, 20_000],
    [{ do: "stop", service }, 3000],
    [{ do: "watch" }, 20_000],
    [{ do: "remove", service }, 20_000],
  ),
  "the leftovers of a swap are not cleared by a second selector while it is undone": {
    setting: settingWith({ hasTwin: true }),
    steps: [
      [breaks, 3000],
      [{ do: "pause", service: "twin" }, 0],
      [{ do: "watch", dies: { write: 4, calls: 0 } }, 20_000],
    ],
  },
  "a long power loss during heal's restart is no stop, although a look had seen its signal": historyOf(
    { stopDelayMs: 2500 },
    [{ do: "sicken", service, how: "curable" }, 3000],
    [{ do: "watch", loses: { write: 1, what: "reply" } }, 2500],
    [{ do: "reboot", how: "power loss", forMs: 300_000 }, 20_000],
  ),
  "a release that crashes on after its dependency is back is told of, however long Docker waits between its runs":
    {
      setting: settingWith({
        web: { restart: "unless-stopped", stopExitCode: 0 },
        db: { stopExitCode: 0 },
        webNeedsDb: true,
        dropsRestarts: false,
      }),
      steps: [
        [{ do: "sicken", service: "db", how: "incurable" }, 20_000],
        [
          {
            do: "daemon",
            forMs: 10_000,
            dies: { write: 8, calls: 0 },
            meanwhile: { at: { write: 6, calls: 0 }, event: { do: "deploy", service, quality: "crashing" } },
          },
          0,
        ],
        [{ do: "daemon", forMs: 10_000 }, 300],
        [{ do: "deploy", service, quality: "crashing" }, 4],
        [{ do: "watch" }, 20_000],
      ],
    },
  "a container that is removed during the slow pass is no blind spot": historyOf(
    { stopExitCode: 0 },
    [{ do: "job", stuck: true, endWhenStuck: false }, 20_000],
    [
      {
        do: "smart",
        meanwhile: { at: { write: 0, calls: 0 }, event: { do: "deploy", service, quality: "good" } },
      },
      20_000,
    ],
    [{ do: "disk fills" }, 20_000],
    [{ do: "smart", atGate: { request: 1, stallMs: 5000, event: { do: "remove", service } } }, 20_000],
  ),
  "an original is kept where its stand-in is removed just before it": historyOf(
    { stopExitCode: 0 },
    [{ do: "deploy", service, quality: "crashing" }, 20_000],
    [{ do: "watch", atGate: { request: 3, stallMs: 5000, event: { do: "remove", service } } }, 20_000],
  ),
  "a dependent that has waited is over budget once its dependency has spent the host's": {
    setting: settingWith({ webNeedsDb: true, hostPerHour: 1 }),
    steps: [
      [{ do: "sicken", service: "web", how: "curable" }, 20000],
      [{ do: "watch" }, 100],
      [{ do: "remove", service: "db" }, 20000],
      [{ do: "pause", service: "db" }, 20000],
      [{ do: "outage", of: "socket", forMs: 20 }, 20000],
      [{ do: "watch" }, 20000],
    ],
  },
};
