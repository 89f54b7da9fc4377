import type { Finding } from "./consistency.ts";
import { listNames, quoteName, suggest } from "./problems.ts";
import type { Path } from "./reading.ts";
import type { ServiceInput } from "./schema/service.ts";
import type { SignalInput } from "./schema/signals.ts";

export function* checkWatches(
  parent: Path,
  service: ServiceInput,
  quote: (path: Path) => string,
): Generator<Finding> {
  const remedies = ["restart", ...Object.keys(service.remedies ?? {})];
  const signals = Object.entries(service.signals ?? {}).map(([name, signal]) => ({
    path: [...parent, "signals", name],
    name,
    signal,
  }));
  for (const { path, name, signal } of signals) yield* checkSignal(path, name, signal);
  for (const { path, signal } of [...signals, { path: [...parent, "memory"], signal: service.memory }]) {
    for (const [index, remedy] of (signal?.try ?? []).entries()) {
      if (remedies.includes(remedy)) continue;
      const at = [...path, "try", index];
      yield {
        path: at,
        cause: `${quote(at)} is no remedy for a degraded service.`,
        cure: suggest(remedy, remedies, `Use one of ${listNames(remedies)}.`),
      };
    }
  }
}

function* checkSignal(path: Path, name: string, signal: SignalInput): Generator<Finding> {
  const { value, above, below, backlog, progress } = signal;
  const bounded = above !== undefined || below !== undefined;
  if (!(value && bounded && !backlog && !progress) && !(backlog && progress && !value && !bounded)) {
    yield {
      path,
      cause: `signal ${quoteName(name)} is neither a bound nor a queue.`,
      cure: "Give it `value` with `above` or `below`, or else `backlog` and `progress`.",
    };
  }
  if (above !== undefined && below !== undefined && below >= above) {
    yield {
      path,
      cause: `every value of signal ${quoteName(name)} is above \`above\` or below \`below\`.`,
      cure: "Make `below` the smaller of the two.",
    };
  }
  for (const key of ["value", "backlog", "progress"] as const) {
    const source = signal[key];
    if (source && (Boolean(source.url) === Boolean(source.exec) || (source.json && source.metric))) {
      yield {
        path: [...path, key],
        cause: `\`${key}\` does not name one source.`,
        cure: "Give it exactly one of `url` and `exec`, and at most one of `json` and `metric`.",
      };
    }
  }
}
