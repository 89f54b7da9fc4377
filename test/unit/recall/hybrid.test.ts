import type { ServerResponse } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { refreshIndex } from "../../../src/learn/recall/index.ts";
import { embeddingsServer } from "./embeddings-server.ts";
import { Host } from "./host.ts";

const TOPICS = [/disk|storage/, /certificate|tls/, /./];
const numbered = (count: number) => Array.from({ length: count }, (_, place) => `note ${place}`);

async function setUp() {
  const server = await embeddingsServer((text) => TOPICS.map((topic) => Number(topic.test(text))));
  onTestFinished(server.close);
  const host = new Host();
  const use = (more = {}) => host.configure({ embeddings: { url: server.url, model: "m", ...more } });
  use();
  const takeSent = () => server.calls.splice(0).flatMap(({ input }) => input);
  return { server, host, use, takeSent };
}

test("finds a note with no word in common, beside a keyword's match", async () => {
  const { host } = await setUp();
  host.notes("disk filled up", "E1234 tls", ...numbered(40));
  expect((await host.search("storage")).mode).toBe("hybrid");
  expect((await host.texts("storage E1234")).slice(0, 2).sort()).toEqual(["E1234 tls", "disk filled up"]);
});

test("vectors are kept by model and text", async () => {
  const { host, use, server, takeSent } = await setUp();
  host.notes("disk", "disk");
  await refreshIndex(host.directory, host.policy());
  expect(takeSent()).toEqual(["heal", "web\ndisk"]);
  host.notes("disk", "tls");
  await host.search("q");
  expect(takeSent()).toEqual(["q", "web\ntls"]);
  use({ model: "other" });
  await host.search("q");
  expect(takeSent()).toHaveLength(3);
  server.vectorOf = () => [1, 2, 3, 4];
  expect((await host.search("q")).mode).toBe("hybrid");
  expect(takeSent()).toHaveLength(3);
});

test("merging the files of vectors loses none", async () => {
  const { host, takeSent } = await setUp();
  for (const note of numbered(34)) {
    host.runbook(`${note}.md`, note);
    await host.search("q");
  }
  expect(takeSent()).toHaveLength(68);
  expect(host.directory.list("recall")).toHaveLength(3);
});

test.each(["/", "/embeddings", "/embeddings/"])("the URL may end in %s", async (ending) => {
  const { host, use, server } = await setUp();
  use({ url: server.url + ending, api_key: "opensesame" });
  await host.search("q");
  expect(server.calls).toMatchObject([{ path: "/v1/embeddings", authorization: "Bearer opensesame" }]);
});

test("no secret is sent or shown, even one that the policy names only later", async () => {
  const { host, use, takeSent } = await setUp();
  host.notes("used opensesame and password=hunter22");
  host.runbook("a.md", "open\x1b[0msesame\n-----BEGIN PRIVATE KEY-----\nhunter22\n-----END PRIVATE KEY-----");
  await host.search("q");
  takeSent();
  use({ api_key: "opensesame" });
  const { hits } = await host.search("opensesame token=hunter22");
  const sent = takeSent();
  expect(sent).toHaveLength(3);
  expect(JSON.stringify([sent, hits])).not.toMatch(/sesame|hunter22/);
});

test("what was embedded before a failure is kept", async () => {
  const { host, server, takeSent } = await setUp();
  host.notes(...numbered(70));
  server.fault = { after: 2, reply: (response) => response.writeHead(429).end() };
  expect((await host.search("note")).reason).toMatch(/429, with 32 of 70/);
  server.fault = undefined;
  takeSent();
  expect((await host.search("note")).mode).toBe("hybrid");
  expect(takeSent()).toHaveLength(1 + 38);
});

const faults: [string, (response: ServerResponse) => void, RegExp, string?][] = [
  ["refuses", (response) => response.writeHead(401).end(), /gave 401/],
  ["hangs", () => undefined, /did not finish within/, "200ms"],
  ["hangs up", (response) => response.destroy(), /closed|ECONNRESET/],
  ["gives a page", (response) => response.end("<html>"), /one vector for each/],
  ["gives no numbers", (response) => response.end('{"data":[{"embedding":[null]}]}'), /one vector for each/],
  ["changes length", (response) => response.end('{"data":[{"embedding":[1]}]}'), /differ in length/],
];

test.each(faults)("an endpoint that %s leaves keywords, with the cause", async (_, reply, cause, timeout) => {
  const { host, use, server } = await setUp();
  use({ timeout });
  host.notes("disk full");
  server.fault = { after: 1, reply };
  expect(await host.search("disk")).toMatchObject({
    mode: "keyword",
    reason: expect.stringMatching(cause),
    hits: [{ text: "disk full" }],
  });
});
