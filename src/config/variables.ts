import type { Problem } from "./problems.ts";

interface Interpolated {
  text: string;
  /** The variables whose values went into the text. */
  used: Map<string, string>;
  faults: Array<Omit<Problem, "line">>;
}

// An escape, a reference, or the start of a reference that is neither.
const REFERENCE = /\$\$\{|\$\{([A-Za-z_]\w*)(?::-((?:[^}$]|\$(?!\{))*))?\}|\$\{/g;
const ESCAPE_HINT = "For a shell's own variable, write `$${`.";

/** Replaces `${NAME}` and `${NAME:-default}` in one value. What a variable holds is never read again. */
export function interpolate(typed: string, env: NodeJS.ProcessEnv): Interpolated {
  const used = new Map<string, string>();
  const faults: Interpolated["faults"] = [];
  const text = typed.replace(REFERENCE, (match: string, name?: string, fallback?: string) => {
    if (match === "$${") return "${";
    if (name === undefined) {
      faults.push({
        cause: "a `${` starts no variable that heal can read.",
        cure: `Write \`\${NAME}\` or \`\${NAME:-default}\`, without nesting. ${ESCAPE_HINT}`,
      });
      return match;
    }
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (value) used.set(name, value);
    else if (fallback === undefined) {
      faults.push({
        variable: name,
        cause: `the variable ${name} is ${value === undefined ? "not set" : "empty"}.`,
        cure: `Set it where heal runs (cron and systemd read no shell profile), or write \`\${${name}:-default}\`. ${ESCAPE_HINT}`,
      });
    }
    return value || (fallback ?? "");
  });
  return { text, used, faults };
}
