import { expect, test } from "vitest";
import { parseUnits } from "../../../src/docker/socket-activation.ts";

const shown = (state: string, result = "success", stoppedAt = 51_000_000, socket = "active") =>
  `Result=success\nListen=/run/docker.sock (Stream)\nId=docker.socket\nActiveState=${socket}\nInactiveEnterTimestampMonotonic=0\n\n` +
  `MainPID=412\nResult=${result}\nId=docker.service\nActiveState=${state}\nInactiveEnterTimestampMonotonic=${stoppedAt}\n`;

test.each([
  ["runs", shown("active"), undefined],
  ["is starting", shown("activating"), undefined],
  ["is about to be restarted after a crash", shown("activating", "signal"), undefined],
  ["waits for its first client since the boot", shown("inactive", "success", 0), undefined],
  ["is shutting down for the first time", shown("deactivating", "success", 0), "engine-stopped"],
  ["was stopped", shown("inactive"), "engine-stopped"],
  ["has failed", shown("failed", "exit-code"), "engine-unreachable"],
])("Docker %s", (_, text, code) => {
  expect(parseUnits(text).down?.code).toBe(code);
});

test.each([
  ["shuts down", shown("deactivating"), true],
  ["is between the halves of a restart", `${shown("inactive")}Job=71\n`, true],
  ["is down", `${shown("inactive")}Job=\n`, false],
])("whether to wait while Docker %s", (_, text, waits) => {
  expect(parseUnits(text).isStopping).toBe(waits);
});

test("the socket's facts are not mixed up with the service's", () => {
  expect(parseUnits(shown("inactive"))).toMatchObject({ sockets: ["/run/docker.sock"], isListening: true });
  expect(parseUnits(shown("active", "success", 0, "inactive"))).toMatchObject({
    isListening: false,
    mainPid: 412,
  });
});

test("a host with no such units has no such socket", () => {
  const text = "Id=docker.socket\nActiveState=inactive\n\nId=docker.service\nActiveState=inactive\n";
  expect(parseUnits(text).sockets).toEqual([]);
});
