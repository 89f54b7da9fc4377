import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { Adviser } from "../../../src/jobs/second-opinion.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { listen } from "../../support/server.ts";

const answer = (content: string, finish_reason = "stop") => [
  200,
  { choices: [{ message: { content }, finish_reason }] },
];
const UNSUPPORTED =
  "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
const reasoning = ({ max_tokens, max_completion_tokens }) => {
  if (max_tokens) return [400, { error: { message: UNSUPPORTED } }];
  return max_completion_tokens > 500 ? answer("It is stuck.") : answer("", "length");
};

async function ask(reply, caps = {}) {
  const limits: object[] = [];
  const { port, close } = await listen(
    createServer(async (request, response) => {
      const { max_tokens, max_completion_tokens } = await json(request);
      limits.push({ max_tokens, max_completion_tokens });
      const [status, body] = reply({ max_tokens, max_completion_tokens });
      response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
    }),
  );
  const directory = new StateDirectory(mkdtempSync(join(tmpdir(), "heal-opinion-")));
  onTestFinished(() => {
    close();
    rmSync(directory.root, { recursive: true });
  });
  directory.prepare();
  const model = {
    url: `http://127.0.0.1:${port}/v1`,
    model: "m",
    timeoutMs: 20_000,
    callsPerHour: 1,
    pricePerMillionTokens: 10,
    maxCostPerRun: 0.05,
    maxCostPerHour: 0.1,
    ...caps,
  };
  const scrub = (text: string) => text.replaceAll("sk-key", "[secret]");
  const said = await new Adviser(model, { directory, scrub, signal: new AbortController().signal }).ask(
    "log",
    0,
  );
  const { calls } = JSON.parse(readFileSync(directory.path("jobs/opinions.json"), "utf8"));
  return { said, limits, costs: calls.map(({ cost }) => cost) };
}

test("a server that knows max_tokens is asked once", async () => {
  const { said, limits } = await ask(() => answer("It moves."));
  expect([said, limits]).toEqual([expect.stringContaining("It moves."), [{ max_tokens: 150 }]]);
});

test("a reasoning model is asked again under its own name for the limit, and charged for as one call", async () => {
  const { said, limits, costs } = await ask(reasoning);
  expect(said).toContain("It is stuck.");
  expect(limits).toEqual([{ max_tokens: 150 }, { max_completion_tokens: 2000 }]);
  expect(costs).toEqual([expect.toSatisfy((cost) => cost > (2000 * 10) / 1e6)]);
});

test("its thinking never exceeds the caps", async () => {
  const { said, limits } = await ask(reasoning, { maxCostPerRun: 0.01 });
  expect(limits[1]).toEqual({ max_completion_tokens: 150 });
  expect(said).toContain("used up its tokens before it answered");
});

test.each([
  [
    401,
    { error: { message: "Incorrect API key provided: sk-key." } },
    "401: Incorrect API key provided: [secret].",
  ],
  [404, { error: "model 'm' not found" }, "404: model 'm' not found."],
  [429, [{ error: { message: "Quota\nexceeded" } }], "429: Quota exceeded."],
  [502, "<html>Bad Gateway</html>", "502."],
])("a %s is explained and not repeated", async (status, body, expected) => {
  const { said, limits } = await ask(() => [status, body]);
  expect(said).toBe(`No second opinion: the endpoint gave ${expected} Check jobs.second_opinion.`);
  expect(limits).toHaveLength(1);
});
