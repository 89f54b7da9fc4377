import type { View } from "./shapes.ts";

/** The view for a visitor without the token. It names what may pass, so a field that is added later stays private. */
export function statesOnly(view: View, tokenFile: string): View {
  const { host, nowMs, seq, headline, counts, services, loops } = view;
  const none = { shown: [], total: 0 };
  return {
    ...{ host, nowMs, seq, headline, counts, loops },
    locked: { tokenFile },
    services: {
      total: services.total,
      shown: services.shown.map(({ name, state }) => ({ name, state, reason: "" })),
    },
    ...{ warnings: [], closed: [], activity: [], incidents: none, holds: none, jobs: none, rules: none },
  };
}
