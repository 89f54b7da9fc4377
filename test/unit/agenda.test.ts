import { expect, test } from "vitest";
import { Agenda } from "../../src/daemon/agenda.ts";

const NONE = new Set<string>();

function agendaAfter(...reports: [name: string, state: string, stop?: string][]) {
  const agenda = new Agenda();
  for (const [name, state, stop] of reports)
    agenda.noteReport({ name, state, stop, reason: "", actions: [] }, false, 0);
  return agenda;
}

const dueAt = (agenda: Agenda, nowMs: number, busy = NONE) => [...agenda.takeDue(nowMs, busy).services];

test("a waiting service is looked at again after 5 s", () => {
  const agenda = agendaAfter(["web", "failing"], ["db", "healthy"]);
  expect([dueAt(agenda, 4999), dueAt(agenda, 5000)]).toEqual([[], ["web"]]);
});

test("a cure makes those due at once that still wait", () => {
  const agenda = agendaAfter(
    ["web", "failing"],
    ["escalated", "failing", "needs-human"],
    ["recovered", "failing"],
    ["recovered", "healthy"],
    ["db", "healed"],
  );
  expect(dueAt(agenda, 0)).toEqual(["web"]);
});

test("a cure that comes during a look at a waiting service is not lost", () => {
  const agenda = agendaAfter(["web", "failing"]);
  expect(dueAt(agenda, 5000)).toEqual(["web"]);
  agenda.noteReport({ name: "db", state: "healed", reason: "", actions: [] }, false, 5001);
  expect([dueAt(agenda, 5001, new Set(["web"])), dueAt(agenda, 5002)]).toEqual([[], ["web"]]);
});
