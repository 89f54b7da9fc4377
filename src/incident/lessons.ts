import type { Container } from "../model/container.ts";
import { fingerprint } from "../model/fingerprint.ts";
import type { Evidence, Lesson } from "../model/rule.ts";
import type { Scrub } from "../model/secrets.ts";
import type { Incident, State } from "../model/state.ts";
import { oneLine } from "../model/text.ts";
import { distinctLines, shapeOf } from "./condense.ts";

const LESSONS_AT_HAND = 50;

/** The names of a log's error lines, commonest first. They are made from scrubbed text. */
export function errorShapes(log: string, scrub: Scrub): { name: string; line: string }[] {
  const errors = distinctLines(log)
    .filter(({ isError }) => isError)
    .reverse()
    .sort((a, b) => b.count - a.count)
    .slice(0, 50);
  return errors.map(({ text }) => {
    const line = oneLine(scrub(text), 400);
    return { name: fingerprint(shapeOf(line), 8), line: oneLine(line, 160) };
  });
}

export function evidenceOf({ imageId, createdAtMs }: Container, log: string, scrub: Scrub): Evidence {
  const [commonest] = errorShapes(log, scrub);
  return { imageId, createdAtMs, log: commonest?.name, line: commonest?.line };
}

export function lessonOf(service: string, symptom: string, incident: Incident, nowMs: number): Lesson {
  const { id, reason, openedAtMs, evidence, attempts, escalatedAtMs, handled, note } = incident;
  const last = attempts.at(-1);
  // A recovery after heal had given up, after a person or a deploy stepped in, or after a command that failed, is not that remedy's doing.
  const cured = last?.outcome === "done" && !escalatedAtMs && !handled;
  const tried = attempts.map(({ action }) => action);
  return {
    incident: id,
    service,
    symptom,
    reason,
    openedAtMs,
    closedAtMs: nowMs,
    evidence,
    tried,
    curedBy: cured ? last.action : undefined,
    note,
  };
}

/** The latest are kept in the state, so that an escalation can quote one without a search. */
export function keepAtHand(state: State, lesson: Lesson): void {
  state.lessons = [...state.lessons, lesson].slice(-LESSONS_AT_HAND);
}

/** The earlier incident that is most like this one, among those whose cure is known. */
export function closestLesson(
  lessons: Lesson[],
  service: string,
  symptom: string,
  { evidence, reason }: Incident,
): Lesson | undefined {
  const likeness = (lesson: Lesson): number =>
    4 * Number(!!evidence?.log && lesson.evidence?.log === evidence.log) +
    3 * Number(lesson.service === service) +
    Number(lesson.symptom === symptom) +
    Number(shapeOf(lesson.reason) === shapeOf(reason));
  return lessons
    .filter((lesson) => (lesson.curedBy || lesson.note) && likeness(lesson) >= 3)
    .reverse()
    .sort((a, b) => likeness(b) - likeness(a))[0];
}
