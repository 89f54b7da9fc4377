import { HealError, messageOf } from "../../model/error.ts";

/** Only a problem fails the doctor. */
export type Finding =
  { level: "ok"; text: string } | { level: "advice" | "problem"; text: string; cure: string };

export function fine(text: string): Finding {
  return { level: "ok", text };
}

export function advice(text: string, cure: string): Finding {
  return { level: "advice", text, cure };
}

export function problem(text: string, cure: string): Finding {
  return { level: "problem", text, cure };
}

export function problemFrom(error: unknown): Finding {
  return error instanceof HealError
    ? problem(error.problem, error.cure)
    : problem(
        `The check could not be made: ${messageOf(error)}`,
        "Run it again as root; if that fails too, report it.",
      );
}
