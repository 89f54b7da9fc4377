import { createServer } from "node:http";
import { listen } from "../test/support/server.ts";
import type { Stage } from "../test/support/stage.ts";

/**
 * An engine with more containers than fit on one machine: a server that copies the replies for the real container
 * `original`. It writes a policy with an HTTP check for each copy.
 */
export async function copiedEngine({ engine, heal }: Stage, count: number) {
  const [listed] = await engine.api.listContainers();
  const version = JSON.stringify(await engine.api.version());
  const inspected = await engine.api.getContainer("original").inspect();
  const idOf = (number: number): string => String(number).padStart(64, "a");
  const names = Array.from({ length: count }, (_, number) => `web${number}`);
  const list = JSON.stringify(
    names.map((name, number) => ({ ...listed, Id: idOf(number), Names: [`/${name}`] })),
  );
  const server = await listen(
    createServer(({ url = "" }, response) => {
      const number = /containers\/a+(\d+)\/json/.exec(url)?.[1];
      if (number)
        response.end(JSON.stringify({ ...inspected, Id: idOf(Number(number)), Name: `/web${number}` }));
      else response.end(url.includes("containers") ? list : url.includes("version") ? version : "");
    }),
  );
  const http = [{ url: `http://127.0.0.1:${server.port}/` }];
  heal.policy({
    services: Object.fromEntries(names.map((name) => [name, { container: name, allow: ["restart"], http }])),
  });
  return { names, env: { DOCKER_HOST: `tcp://127.0.0.1:${server.port}` }, close: () => server.close() };
}
