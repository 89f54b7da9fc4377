import type { Profile } from "../incident/observation.ts";

/** The watchdog: is everything running and answering? */
export const WATCH: Profile = { fallback: "emergency", canary: true };

/** After a deploy. No setting raises the limit. The shared cause is known, so each service gets its own rollback. */
export const DEPLOY: Profile = { fallback: "rollback", mostRepairs: 3, awaitsVerdict: true };

/** For a service that a run is not about: it gets only what a change to another one calls for. */
export const FOLLOW: Profile = { faults: ["network-cut", "upstream", "restart-due", "unwanted"] };
