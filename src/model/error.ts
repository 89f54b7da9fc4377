export type ErrorCode =
  | "usage"
  | "invalid-policy"
  | "recursion"
  | "nothing-to-watch"
  | "engine-setting"
  | "engine-unreachable"
  | "engine-stopped"
  | "engine-forbidden"
  | "engine-refused"
  | "state-unusable"
  | "state-busy"
  | "state-full"
  | "run-overdue";

/** A failure that heal can explain. Code branches on `code`, never on the wording. */
export class HealError extends Error {
  constructor(
    readonly code: ErrorCode,
    readonly problem: string,
    readonly cure: string,
    options?: ErrorOptions,
  ) {
    super(`${problem}\n${cure}`, options);
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is HealError {
  return error instanceof HealError && codes.includes(error.code);
}

export function isEngineTrouble(error: unknown): error is HealError {
  return hasCode(error, "engine-unreachable", "engine-stopped", "engine-forbidden", "engine-refused");
}

/** The `code` of a system or library error, such as ENOENT. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
