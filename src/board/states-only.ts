import type { View } from "./shapes.ts";

/** The view for a visitor without the token. It names what may pass, so a field that is added later stays private. */
export function statesOnly(view: View, tokenFile: string): View {
  const { host, nowMs, seq, hasRun, headline, counts, services, loops, detail } = view;
  const none = { shown: [], total: 0 };
  return {
    ...{ host, nowMs, seq, hasRun, headline, counts, loops },
    locked: { tokenFile },
    services: {
      total: services.total,
      shown: services.shown.map(({ name, state, isDown, uptime }) => ({
        name,
        state,
        isDown,
        uptime,
        reason: "",
      })),
    },
    detail: detail && { windows: detail.windows, releases: [], planned: [] },
    ...{ warnings: [], closed: [], activity: [] },
    ...{ incidents: none, outages: none, deploys: none, holds: none, jobs: none, rules: none },
  };
}
