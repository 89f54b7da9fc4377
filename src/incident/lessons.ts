import type { Container } from "../model/container.ts";
import { fingerprint } from "../model/fingerprint.ts";
import type { Incident } from "../model/incident.ts";
import type { Evidence, Lesson } from "../model/rule.ts";
import type { Scrub } from "../model/secrets.ts";
import type { State } from "../model/state.ts";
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

/** `curedBy` is the action that plausibly cured it. */
export function lessonOf(
  service: string,
  symptom: string,
  { id, reason, openedAtMs, evidence, attempts, told, handled, note }: Incident,
  curedBy: string | undefined,
  nowMs: number,
): Lesson {
  return {
    incident: id,
    service,
    symptom,
    reason,
    openedAtMs,
    closedAtMs: nowMs,
    evidence,
    tried: attempts.map(({ action }) => action),
    // After heal had stopped, or a person or a deploy stepped in, the cure teaches nothing about the remedy.
    curedBy: told || handled ? undefined : curedBy,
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
  { evidence, reason, attempts }: Incident,
): Lesson | undefined {
  // What has just failed here is no advice, whatever it cured before.
  const isAdvice = ({ curedBy, note }: Lesson): boolean =>
    !!note || (!!curedBy && !attempts.some(({ action }) => action === curedBy));
  const likeness = (lesson: Lesson): number =>
    4 * Number(!!evidence?.log && lesson.evidence?.log === evidence.log) +
    3 * Number(lesson.service === service) +
    Number(lesson.symptom === symptom) +
    Number(shapeOf(lesson.reason) === shapeOf(reason));
  return lessons
    .filter((lesson) => isAdvice(lesson) && likeness(lesson) >= 3)
    .reverse()
    .sort((a, b) => likeness(b) - likeness(a))[0];
}
