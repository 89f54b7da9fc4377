import { onStage } from "../test/support/stage.ts";
import { copiedEngine } from "./copied-engine.ts";
import { type Figure, figure } from "./figure.ts";
import { pass, race } from "./timing.ts";

export function benchScale(): Promise<Figure[]> {
  return onStage(async (stage) => {
    await stage.app("original");
    const costOf = async (count: number): Promise<number> => {
      const { env, close } = await copiedEngine(stage, count);
      const [cost] = await race([pass(stage.heal, env)], 5);
      close();
      return cost.ms;
    };
    const [hundred, thousand] = [await costOf(100), await costOf(1000)];
    return [
      figure("one pass, 1,000 services, stand-in engine", thousand, "ms"),
      figure("  against 100 on the same", thousand / hundred, "times", 10),
    ];
  });
}
