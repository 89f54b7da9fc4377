import type { EngineProxy } from "./engine-proxy.ts";
import type { Heal } from "./heal.ts";

const WRITE = /^(POST|DELETE) /;

/** Runs heal, lets `allowed` writes through and kills it at the next, which is given and never reaches the engine. */
export async function killAtWrite(
  heal: Heal,
  proxy: EngineProxy,
  allowed: number,
  ...args: string[]
): Promise<string> {
  const { child, finished } = heal.start(...args);
  const arm = (left: number): void =>
    proxy.before(WRITE, () => {
      if (left > 0) return arm(left - 1);
      proxy.fail("hang", WRITE);
      child.kill("SIGKILL");
    });
  arm(allowed);
  const { code } = await finished;
  if (code !== null) throw new Error(`heal exited with ${code} before write ${allowed + 1}`);
  proxy.recover();
  const [method, path = ""] = (proxy.writes().at(-1) ?? "").split(/[ ?]/);
  return method === "DELETE" ? "remove" : (path.split("/").at(-1) ?? "");
}
