import { expect, test } from "vitest";
import { unusedAutohealVariables } from "../../../src/config/autoheal.ts";
import { embeddedPolicy } from "../../../src/config/embedded.ts";
import { rosterOf } from "../../../src/incident/roster.ts";
import { editRecord, emptyState } from "../../../src/model/state.ts";
import { load, top } from "./policy-file.ts";

test.each([
  [{}, { defaults: { everyMs: 5000, stopTimeoutMs: undefined }, autoheal: { onlyRunning: false } }],
  [{ AUTOHEAL_INTERVAL: "60" }, { defaults: { everyMs: 60_000 }, autoheal: { intervalMs: 60_000 } }],
  [{ AUTOHEAL_INTERVAL: "2m" }, { autoheal: { intervalMs: 120_000 } }],
  [{ AUTOHEAL_INTERVAL: "0" }, { autoheal: { intervalMs: 1000 } }],
  [{ AUTOHEAL_INTERVAL: "" }, { autoheal: { intervalMs: undefined } }],
  [{ AUTOHEAL_START_PERIOD: "300\r" }, { autoheal: { startPeriodMs: 300_000 } }],
  [{ AUTOHEAL_DEFAULT_STOP_TIMEOUT: "25" }, { defaults: { stopTimeoutMs: 25_000 } }],
  [{ AUTOHEAL_DEFAULT_STOP_TIMEOUT: "0" }, { defaults: { stopTimeoutMs: 0 } }],
  [{ AUTOHEAL_ONLY_MONITOR_RUNNING: "True" }, { autoheal: { onlyRunning: true } }],
  [{ AUTOHEAL_ONLY_MONITOR_RUNNING: "false" }, { autoheal: { onlyRunning: false } }],
  [{ CURL_TIMEOUT: "2.5" }, { autoheal: { engineTimeoutMs: 2500 } }],
  [{ CURL_TIMEOUT: "0" }, { autoheal: { engineTimeoutMs: 15 * 60_000 } }],
])("%j is read", (env, expected) => {
  expect(embeddedPolicy(env)).toMatchObject(expected);
});

test.each([
  ["AUTOHEAL_INTERVAL", "5 # seconds"],
  ["AUTOHEAL_START_PERIOD", "99999999"],
  ["AUTOHEAL_DEFAULT_STOP_TIMEOUT", "-1"],
  ["AUTOHEAL_ONLY_MONITOR_RUNNING", "ture"],
  ["CURL_TIMEOUT", "long"],
])("%s=%s is refused by name", (name, value) => {
  expect(() => embeddedPolicy({ [name]: value })).toThrow(new RegExp(`^${name} is `));
});

test.each([
  ["running", "true", false, true],
  ["exited", "false", false, true],
  ["exited", "true", false, false],
  ["paused", "true", false, false],
  ["exited", "true", true, true],
])(
  "a container that is %s, with only-running %s and an incident %s, is watched: %s",
  (status, only, open, watched) => {
    const state = emptyState();
    if (open) editRecord(state, "web").incident = { id: "i" };
    const web = { id: "a", name: "web", status, labels: { autoheal: "true" } };
    expect(rosterOf(embeddedPolicy({ AUTOHEAL_ONLY_MONITOR_RUNNING: only }), [web], state).length > 0).toBe(
      watched,
    );
  },
);

test("POST_RESTART_SCRIPT is said not to run, without its text", () => {
  const env = { POST_RESTART_SCRIPT: "/notify.sh s3cr3t", AUTOHEAL_INTERVAL: "5" };
  const said = unusedAutohealVariables(embeddedPolicy(env), env);
  expect(said).toEqual([expect.stringMatching(/^POST_RESTART_SCRIPT is not run.*`run` remedy/)]);
  expect(said.join()).not.toContain("s3cr3t");
});

test.each([
  [{ AUTOHEAL_INTERVAL: "5", WEBHOOK_URL: "http://chat/hook" }, "", "not AUTOHEAL_INTERVAL and WEBHOOK_URL."],
  [
    { AUTOHEAL_INTERVAL: "5", WEBHOOK_URL: "http://chat/hook" },
    'notify: [{type: webhook, url: "${WEBHOOK_URL}"}]',
    "not AUTOHEAL_INTERVAL.",
  ],
  [{ WEBHOOK_URL: "http://chat/hook" }, "", undefined],
])("beside a policy file, %j and %j", (env, line, ending) => {
  const policy = load(top(line), env);
  expect(policy.autoheal).toBeUndefined();
  expect(unusedAutohealVariables(policy, env)).toEqual(ending ? [expect.stringContaining(ending)] : []);
});
