import { membersOf } from "../../incident/selection.ts";
import type { ContainerSummary } from "../../model/container.ts";
import type { Policy } from "../../model/policy.ts";
import { listed } from "../../model/text.ts";
import { advice, type Finding, fine, problem } from "./finding.ts";
import type { EngineView } from "./setup.ts";

const CURE =
  "Turn on the kernel's memory controller (`docker info` warns if it is off): boot with cgroup_enable=memory, or delegate it to a rootless engine's user. Or take `memory` out of the policy.";

/** Reads the memory of each service that has a `memory` rule, as the slow pass would. */
export async function checkMemoryRules(open: () => EngineView, policy: Policy): Promise<Finding[]> {
  const services = policy.services.filter(({ memory }) => memory);
  if (services.length === 0) return [];
  const { reader, inventory } = open();
  const oneOfEach = (all: ContainerSummary[]): (ContainerSummary | undefined)[] =>
    services.map(({ selector }) => membersOf(selector, all).find(({ status }) => status === "running"));
  const snapshot = await reader.snapshot((all) => oneOfEach(all).filter((each) => each !== undefined));
  const results = await Promise.all(
    oneOfEach(snapshot.listed).map(async (summary) => {
      const container = snapshot.inspected.get(summary?.id ?? "");
      if (!container) return "down";
      return (await inventory.usage(container)) ? "read" : "blind";
    }),
  );
  const [read, blind, down] = ["read", "blind", "down"].map((result) =>
    listed(services.filter((_, index) => results[index] === result).map(({ name }) => name)),
  );
  return [
    blind &&
      problem(`The engine gives no memory figures for ${blind}, so \`memory\` rules never act there.`, CURE),
    down &&
      advice(
        `The memory of ${down} cannot be read while nothing runs there.`,
        "Run this again once it runs.",
      ),
    read && fine(`The engine gives the memory of ${read}.`),
  ].flatMap((finding) => finding || []);
}
