import { expect, test } from "vitest";
import { shortcomings } from "../stack/judge.ts";

const API = { service: "api", due: "cure", needsHeal: true } as const;
const healed = (service: string) => ({ event: "healed", incident: service, service });
const RIGHT = { reached: true, messages: [healed("api")], restarted: ["api"] };

test.each([
  [{}, {}, []],
  [{}, { reached: false, messages: [] }, ["it was not cured", "there was no incident"]],
  [{}, { messages: [healed("api"), healed("db")] }, ["there were 2 incidents", "a message is about db"]],
  [{}, { restarted: ["api", "proxy"] }, ["proxy was restarted"]],
  [{ movesUpstream: true }, { restarted: ["api", "proxy"] }, []],
  [{ due: "page" }, { reached: false }, ["nobody was called", "api was restarted"]],
] as const)("the stack's judge finds in %o with %o: %o", (fault, outcome, found) => {
  expect(shortcomings({ ...API, ...fault }, { ...RIGHT, ...outcome } as never)).toEqual(found);
});
