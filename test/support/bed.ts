import { mkdtempSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { test as base } from "vitest";
import { App, type AppOptions } from "./app.ts";
import { Engine } from "./engine.ts";
import { EngineProxy } from "./engine-proxy.ts";
import { Heal } from "./heal.ts";
import { InlineHeal } from "./inline-heal.ts";
import { Receiver } from "./receiver.ts";
import { sandboxPath } from "./sandbox.ts";
import { type Listening, listen } from "./server.ts";

interface Bed {
  engine: Engine;
  /** Runs a container of the test app. */
  app: (name: string, options?: AppOptions) => Promise<App>;
  /** A container `web` for tests that only look at it. A file's tests share it and its engine, so change neither. */
  soundApp: App;
  /** With no `engine`, `app` or `soundApp`, its engine is the sandbox's, which is empty. */
  heal: Heal;
  /** Where `heal.policy` sends messages. */
  receiver: Receiver;
  /** Asking for it routes heal through it. */
  proxy: EngineProxy;
  /** Serves HTTP from the test itself, and gives the URL. */
  site: (listener: RequestListener) => Promise<string>;
}

const isolated = base.extend<Bed & { sharedApp: App }>({
  sharedApp: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const engine = await Engine.create();
      await use(await new App(engine, "web", 8100).run());
      await engine.remove();
    },
    { scope: "file" },
  ],

  soundApp: async ({ sharedApp, heal }, use) => {
    heal.env.DOCKER_HOST = sharedApp.engine.host;
    await use(sharedApp);
  },

  engine: async ({ heal }, use) => {
    const engine = await Engine.create();
    heal.env.DOCKER_HOST = engine.host;
    await use(engine);
    heal.killRuns();
    await engine.remove();
  },

  app: async ({ engine }, use) => {
    let port = 8100;
    await use((name, options) => new App(engine, name, port++).run(options));
  },

  // biome-ignore lint/correctness/noEmptyPattern: as above
  receiver: async ({}, use) => {
    const receiver = await new Receiver().open();
    await use(receiver);
    receiver.close();
  },

  heal: async ({ receiver, task }, use) => {
    const Kind = task.concurrent ? Heal : InlineHeal;
    const heal = new Kind(mkdtempSync(sandboxPath("heal-")), process.env.DOCKER_HOST ?? "", receiver.url);
    await use(heal);
    heal.killRuns();
    if (task.result?.state === "fail") {
      const messages = receiver.messages.map((message) => JSON.stringify(message));
      console.error([`--- ${task.name}`, ...heal.transcript, ...messages].join("\n"));
    }
  },

  proxy: async ({ engine, heal }, use) => {
    const proxy = await new EngineProxy(engine.socket).open();
    heal.env.DOCKER_HOST = proxy.host;
    await use(proxy);
    proxy.close();
  },

  // biome-ignore lint/correctness/noEmptyPattern: as above
  site: async ({}, use) => {
    const servers: Listening[] = [];
    await use(async (listener) => {
      const server = await listen(createServer(listener));
      servers.push(server);
      return `http://127.0.0.1:${server.port}/`;
    });
    for (const server of servers) server.close();
  },
});

/** vitest's `test`. Each test gets its own of whatever it names, so they run side by side. */
export const test = isolated.concurrent;

/** The same, for far less CPU, with heal inside the test's process (see InlineHeal). These run one at a time. */
export const inlineTest = isolated;
