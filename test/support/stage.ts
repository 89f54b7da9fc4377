import { existsSync, mkdtempSync } from "node:fs";
import { App, type AppOptions } from "./app.ts";
import { Engine } from "./engine.ts";
import { Heal } from "./heal.ts";
import { writeImageArchive } from "./image.ts";
import { Receiver } from "./receiver.ts";
import { sandboxPath } from "./sandbox.ts";

export interface Stage {
  engine: Engine;
  heal: Heal;
  receiver: Receiver;
  app(name: string, options?: AppOptions): Promise<App>;
}

/** What a test's bed gives, for the programs that run outside vitest. */
export async function onStage<T>(play: (stage: Stage) => Promise<T>): Promise<T> {
  if (!existsSync(sandboxPath("app.tar"))) await writeImageArchive(sandboxPath("app.tar"));
  const engine = await Engine.create();
  const receiver = await new Receiver().open();
  const heal = new Heal(mkdtempSync(sandboxPath("heal-")), engine.host, receiver.url);
  let port = 8100;
  try {
    return await play({
      engine,
      heal,
      receiver,
      app: (name, options) => new App(engine, name, port++).run(options),
    });
  } finally {
    heal.killRuns();
    receiver.close();
    await engine.remove();
  }
}
