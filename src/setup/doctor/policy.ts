import { declared } from "../../incident/projects.ts";
import type { HealError } from "../../model/error.ts";
import type { Policy } from "../../model/policy.ts";
import { counted } from "../../model/text.ts";
import { formatInstant } from "../../model/time.ts";
import { advice, type Finding, fine, problemFrom } from "./finding.ts";

export function checkPolicy(
  policy: Policy | undefined,
  invalid: HealError | undefined,
  nowMs: number,
): Finding[] {
  if (!policy) return [problemFrom(invalid)];
  if (!policy.file) return [fine("There is no policy file, so heal watches the labelled containers.")];
  const expired = declared(policy).flatMap(({ name, allow }) =>
    allow.flatMap(({ action, untilMs }) =>
      untilMs !== undefined && untilMs < nowMs
        ? advice(
            `The permission for ${action} on ${name} expired at ${formatInstant(untilMs)}.`,
            "Move its `until`, or take it out of `allow`.",
          )
        : [],
    ),
  );
  const projects = policy.projects.length > 0 ? ` and ${counted(policy.projects.length, "project")}` : "";
  return [
    fine(`${policy.file} is valid and names ${counted(policy.services.length, "service")}${projects}.`),
    ...expired,
  ];
}
