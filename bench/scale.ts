import { createServer } from "node:http";
import { listen } from "../test/support/server.ts";
import { onStage } from "../test/support/stage.ts";
import { type Figure, figure } from "./figure.ts";
import { pass, race } from "./timing.ts";

/** A pass over more containers than fit on one machine: the engine is a server that copies one real container's replies. */
export function benchScale(): Promise<Figure[]> {
  return onStage(async ({ engine, heal, app }) => {
    await app("original");
    const [listed] = await engine.api.listContainers();
    const [version, inspected] = [
      await engine.api.version(),
      await engine.api.getContainer("original").inspect(),
    ];
    const idOf = (number: number): string => String(number).padStart(64, "a");
    const costOf = async (count: number): Promise<number> => {
      const numbers = Array.from({ length: count }, (_, number) => number);
      const list = JSON.stringify(
        numbers.map((number) => ({ ...listed, Id: idOf(number), Names: [`/web${number}`] })),
      );
      const server = await listen(
        createServer(({ url = "" }, response) => {
          const number = /containers\/a+(\d+)\/json/.exec(url)?.[1];
          if (number)
            response.end(JSON.stringify({ ...inspected, Id: idOf(Number(number)), Name: `/web${number}` }));
          else
            response.end(
              url.includes("containers") ? list : url.includes("version") ? JSON.stringify(version) : "",
            );
        }),
      );
      const http = [{ url: `http://127.0.0.1:${server.port}/` }];
      heal.policy({
        services: Object.fromEntries(
          numbers.map((number) => [`web${number}`, { container: `web${number}`, allow: ["restart"], http }]),
        ),
      });
      const [cost] = await race([pass(heal, { DOCKER_HOST: `tcp://127.0.0.1:${server.port}` })], 5);
      server.close();
      return cost.ms;
    };
    const [hundred, thousand] = [await costOf(100), await costOf(1000)];
    return [
      figure("one pass, 1,000 services, stand-in engine", thousand, "ms"),
      figure("  against 100 on the same", thousand / hundred, "times", 10),
    ];
  });
}
