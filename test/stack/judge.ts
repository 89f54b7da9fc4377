import type { Received } from "../support/receiver.ts";
import { containerOf } from "../support/reference-stack.ts";
import type { Fault } from "./faults.ts";

export interface Outcome {
  /** What was due came about in time. */
  reached: boolean;
  /** From the fault until all was calm again. */
  messages: Pick<Received, "event" | "incident" | "service">[];
  /** The services whose container started anew, the migration among them. */
  restarted: string[];
  /** The commands that the messages gave as the next step, once they have been run. */
  advice: { command: string; code: number | null }[];
}

/** Each way in which heal fell short. */
export function shortcomings(
  { service, due, needsHeal, movesUpstream }: Omit<Fault, "name" | "cause">,
  { reached, messages, restarted, advice }: Outcome,
): string[] {
  const atFault: (string | null)[] = movesUpstream ? [service, "proxy"] : [service];
  const incidents = new Set(messages.map(({ incident }) => incident)).size;
  const blamed = [...new Set(messages.map((message) => message.service))].filter(
    (name) => !atFault.includes(name),
  );
  const disturbed = restarted.filter((name) => due !== "cure" || !atFault.includes(name));
  const isPaged = messages.some(({ event }) => event === "escalated");
  const isAimed = advice.some(({ command }) => command.includes(containerOf(service)));
  return [
    !reached && (due === "page" ? "nobody was called" : "it was not cured"),
    due === "cure" && isPaged && "a person was called",
    incidents > (due === "nothing" ? 0 : 1) && `there were ${incidents} incidents`,
    incidents === 0 && needsHeal && "there was no incident",
    blamed.length > 0 && `a message is about ${blamed.map((name) => name ?? "the host").join(", ")}`,
    disturbed.length > 0 && `${disturbed.join(", ")} was restarted`,
    due === "page" && reached && !isAimed && `no next command names ${containerOf(service)}`,
    ...advice.map(({ command, code }) => code !== 0 && `\`${command}\` exited with ${code}`),
  ].filter((text) => text !== false);
}
