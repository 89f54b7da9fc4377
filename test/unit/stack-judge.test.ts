import { expect, test } from "vitest";
import { shortcomings } from "../stack/judge.ts";
import { nextCommands } from "../stack/next.ts";

const API = { service: "api", due: "cure", needsHeal: true } as const;
const healed = (service: string) => ({ event: "healed", incident: service, service });
const RIGHT = { reached: true, messages: [healed("api")], restarted: ["api"], advice: [] };

test.each([
  [{}, {}, []],
  [{}, { reached: false, messages: [] }, ["it was not cured", "there was no incident"]],
  [{}, { messages: [healed("api"), healed("db")] }, ["there were 2 incidents", "a message is about db"]],
  [{}, { restarted: ["api", "proxy"] }, ["proxy was restarted"]],
  [{ movesUpstream: true }, { restarted: ["api", "proxy"] }, []],
  [{ due: "page" }, { reached: false }, ["nobody was called", "api was restarted"]],
  [
    { due: "page" },
    { restarted: [], advice: [{ command: "docker logs db", code: 1 }] },
    ["no next command names shop-api-1", "`docker logs db` exited with 1"],
  ],
] as const)("the stack's judge finds in %o with %o: %o", (fault, outcome, found) => {
  expect(shortcomings({ ...API, ...fault }, { ...RIGHT, ...outcome } as never)).toEqual(found);
});

test.each([
  ["docker logs db, and if need be: docker restart db", ["docker logs db", "docker restart db"]],
  ["docker logs db, then, to let heal try again: heal reset db", ["docker logs db", "heal reset db"]],
  ["deploy a release with `docker compose up -d`. heal then clears up.", ["docker compose up -d"]],
])("the commands in %j are %j", (advice, commands) => {
  expect(nextCommands(`Stopped: docker says no\nNext: ${advice}`)).toEqual(commands);
});
