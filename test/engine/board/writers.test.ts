import { mkdtempSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { listSegments } from "../../../src/store/audit-segments.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { start } from "../../support/process.ts";
import { sandboxPath } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";
import { useWorkers } from "../../unit/store/support/harness.ts";
import { linkOf, useBrowser } from "./browser.ts";

const { visit } = useBrowser();
const startWorker = useWorkers();
const LIMITS = { segmentBytes: 8 * 1024, segments: 1000 };
const WRITERS = 30;
const EACH_ROUND = 3;

/** Records what each of the page's own streams delivers. */
const RECORDER = `
  window.received = [];
  window.EventSource = class extends EventSource {
    constructor(url) {
      super(url);
      this.addEventListener("audit", (event) => received.push([Number(event.lastEventId), JSON.parse(event.data).text]));
    }
  };`;

test("with 30 writers, new segments and a killed board, the browser gets every entry once and in order", async () => {
  const directory = new StateDirectory(mkdtempSync(sandboxPath("writers-")));
  const startBoard = (port: string) => {
    const board = start(["heal", "board", "--port", port, "--state-dir", directory.root]);
    onTestFinished(() => void board.child.kill("SIGKILL"));
    return board;
  };
  const first = startBoard("0");
  const url = await linkOf(first, directory.root);
  const { page, loads } = await visit(url, (page) => page.addInitScript(RECORDER));
  const received = () => page.evaluate<[number, string][]>("received");
  const writers = Array.from({ length: WRITERS }, startWorker);
  const written: string[] = [];
  const round = (name: string) =>
    Promise.all(
      writers.map((writer, index) => {
        const texts = Array.from({ length: EACH_ROUND }, (_, each) => `${name} ${index} ${each}`);
        written.push(...texts);
        return writer.call("append", directory.root, LIMITS, texts);
      }),
    );

  const before = round("before");
  await waitFor("the first entries", async () => (await received()).length > 0);
  first.child.kill("SIGKILL");
  await Promise.all([before, first.finished, page.getByRole("alert").waitFor()]);
  await round("meanwhile");
  startBoard(new URL(url).port);
  await page.getByRole("alert").waitFor({ state: "hidden" });
  await round("after");
  await page.locator(`#activity [data-seq="${written.length}"]`).waitFor();

  const entries = await received();
  expect(entries.map(([seq]) => seq)).toEqual(written.map((_, index) => index + 1));
  expect(entries.map(([, text]) => text).sort()).toEqual(written.sort());
  expect(listSegments(directory).length).toBeGreaterThan(5);
  expect(loads()).toBe(1);
});
